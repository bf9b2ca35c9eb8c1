"""Figures set beside their targets."""

from typing import Any


class Targets:
    """Marks each figure that misses, and remembers that one did."""

    def __init__(self) -> None:
        self.missed = 0

    def at_least(self, value: float, target: float, form: str = ".3f") -> str:
        return self._shown(value >= target, f"{value:{form}} (>= {target:{form}})")

    def at_most(self, value: Any, target: float, form: str = ".3f") -> str:
        return self._shown(value <= target, f"{value:{form}} (<= {target:{form}})")

    def finish(self) -> None:
        print(f"\nTargets missed: {self.missed}" if self.missed else "\nEvery target is met.")
        raise SystemExit(bool(self.missed))

    def _shown(self, met: bool, text: str) -> str:
        self.missed += not met
        return text if met else f"{text} MISSED"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(title: str, *columns: str) -> None:
    """Begin a Markdown table."""
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))
