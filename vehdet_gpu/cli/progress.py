"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, output: object = None) -> Iterator[Callable[[int, int], None]]:
    """A function of the steps done and their total (0 if unknown). It draws on stderr, if that is a terminal.

    There is no bar if the `output` is "-": rows that scroll past would tear it.
    """
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    hidden, above = not console.is_terminal or str(output) == "-", sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=above) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=max(done, total) if total else None)


@contextmanager
def phase_bars() -> Iterator[Callable[[str, float], None]]:
    """A function of a phase's name and the share of it that is done. Each phase gets a bar."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}

    def report(phase: str, share: float) -> None:
        if phase not in tasks:
            tasks[phase] = bars.add_task(phase.capitalize(), total=1)
            if not console.is_terminal:
                console.print(phase.capitalize())
        bars.update(tasks[phase], completed=share)

    with Progress(console=console, disable=not console.is_terminal) as bars:
        yield report
