"""The contract between the detector and a backend."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from vehdet_gpu.chain import Work
from vehdet_gpu.schedule import Step

Chain = Callable[[Any, Work], tuple]  # takes the stages: a function for each name in `cpu_reference.__all__`


class Backend(Protocol):
    name: str

    def accept(self, pixels: Any) -> Any:
        """A caller's picture as [H, W] uint8 that this backend can read. To hold on to it, use `arrays.kept`."""

    def stream(self, chain: Chain, steps: Iterable[Step], at_once: bool = False) -> Iterator[tuple[Step, tuple]]:
        """Run the chain on the steps, and give what it returned for each as host arrays, in order.

        With `at_once`, each result comes before the next step is asked for.
        If `steps` raises, the steps before that are still given first.
        """


class Patient:
    """Steps that end quietly at an error, which is kept until the work in flight has been delivered."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._steps = steps
        self._error: Exception | None = None

    def __iter__(self) -> Iterator[Step]:
        try:
            yield from self._steps
        except Exception as error:
            self._error = error

    def complain(self) -> None:
        if self._error:
            raise self._error
