"""How a long job tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[int, int], object]  # is told the steps done and an estimate of their total, 0 if unknown


def no_progress(done: int, total: int) -> None:
    pass
