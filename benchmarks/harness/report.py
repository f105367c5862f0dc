"""The table of results."""

from typing import Literal, NamedTuple

Unit = Literal["s", "MB", ""]


class Row(NamedTuple):
    work: str
    figure: str
    against: str
    ratio: str
    goal: str
    result: str


def amount(value: float, unit: Unit) -> str:
    if unit != "s":
        return f"{value:.1f} MB" if unit else f"{value:g}"
    if abs(value) >= 1:
        return f"{value:.2f} s"
    return f"{value * 1000:.{0 if abs(value) >= 0.1 else 1 if abs(value) >= 0.001 else 2}f} ms"


def verdict(value: float, goal: float | None) -> str:
    return "" if goal is None else "met" if value <= goal else "MISSED"


def table(rows: list[Row]) -> str:
    """Markdown, which reads well in a terminal and can be pasted into the docs."""
    header = Row("Work", "AIA", "Against", "Ratio", "Goal", "Result")
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
