"""Accuracy against cost, drawn in text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, repeat
from string import ascii_letters
from typing import NamedTuple

from aia import columns

from .runner import dollars

_WIDTH = 56
_HEIGHT = 9


class Point(NamedTuple):
    name: str
    cost: float
    accuracy: float


def chart(points: Sequence[Point]) -> str:
    """The first point gets a star. Cost is on a scale of ratios, with what is free at its left end."""
    lowest, highest = (end(point.accuracy for point in points) for end in (min, max))
    cheapest, dearest = (end(point.cost for point in points) for end in (min, max))
    floor = cheapest or min((point.cost for point in points if point.cost), default=1) / 4
    marks = list(zip(points, chain("*", ascii_letters, repeat("+")), strict=False))
    grid = [[" "] * _WIDTH for _ in range(_HEIGHT if highest > lowest else 1)]
    for point, mark in marks:
        row = grid[_step(highest - point.accuracy, highest - lowest, _HEIGHT)]
        column = _step(
            math.log(max(point.cost, floor) / floor), math.log(max(dearest, floor) / floor), _WIDTH
        )
        free = (at for at in range(_WIDTH) if row[at] == " ")
        row[min(free, key=lambda at: abs(at - column), default=column)] = mark  # so that none hides another
    labels = {len(grid) - 1: f"{lowest:.1%}", 0: f"{highest:.1%}"}
    lines = [f"{labels.get(number, ''):>8} │{''.join(row)}".rstrip() for number, row in enumerate(grid)]
    lines.append(f"{'':8} └{'─' * _WIDTH}")
    lines.append(
        f"{'':10}{dollars(cheapest):<12}{'cost, on a log scale':^{_WIDTH - 24}}{dollars(dearest):>12}"
    )
    legend = [[mark, f"{point.accuracy:.1%}", dollars(point.cost), point.name] for point, mark in marks]
    return "\n".join([*lines, columns(legend, indent="  ")])


def _step(distance: float, span: float, steps: int) -> int:
    return round(distance / span * (steps - 1)) if span else 0
