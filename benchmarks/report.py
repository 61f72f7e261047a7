"""What a section of the benchmark finds, and its table."""

from collections.abc import Sequence
from typing import NamedTuple


class Ratio(NamedTuple):
    """Our figure over another from the same run. A target is a floor, or with `at_most` a ceiling."""

    work: str
    against: str
    ours: float
    theirs: float
    unit: str
    target: float | None = None
    at_most: bool = False

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def is_met(self) -> bool:
        return self.target is None or (self.ratio <= self.target if self.at_most else self.ratio >= self.target)

    def cells(self) -> list[str]:
        target = "" if self.target is None else f"{'≤' if self.at_most else '≥'} {self.target:g}×"
        ours, theirs = (f"{number(figure)}{self.unit}" for figure in (self.ours, self.theirs))
        return [self.work, self.against, ours, theirs, f"{self.ratio:.2f}×", target + " **missed**" * (not self.is_met)]


def number(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def show(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in (heads, *rows)]
    print(lines[0], "|---" * len(heads) + "|", *lines[1:], "", sep="\n", flush=True)


def show_ratios(ratios: Sequence[Ratio]) -> None:
    show(["Work", "Against", "Figure", "Its figure", "Ratio", "Target"], [ratio.cells() for ratio in ratios])
