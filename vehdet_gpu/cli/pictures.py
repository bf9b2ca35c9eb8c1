"""What the commands on still pictures print."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError


@contextmanager
def telling(total: int, describe: Callable[[Any], Iterable[str]], outputs: Iterable[Path | None]) -> Iterator[Callable]:
    """A function that prints each picture's result or error. If any had an error, the block ends with one."""
    failed: list[bool] = []

    def tell(result: Any) -> None:
        failed.append(isinstance(result, VehdetError))
        if failed[-1]:
            print("vehdet:", result, file=sys.stderr)
        else:
            print(*describe(result), sep="\n")
        progress(len(failed), total)

    with progress_bar("Searching") as progress:
        yield tell
    print("Wrote", ", ".join(str(path) for path in outputs if path))
    if any(failed):
        raise VehdetError(f"{sum(failed)} of {total} pictures could not be counted")
