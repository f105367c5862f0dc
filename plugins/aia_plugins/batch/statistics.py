"""How far an accuracy can be trusted, and whether two differ by more than chance.

The question is the unit throughout. Its repeats are averaged, since they are not independent.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations
_Z_OF_POWER = 0.8416212335729143  # and 80% lies below this many
_LEVEL = 0.05
_FEWEST_DIFFERING = 6  # five coins fall alike more often than one time in twenty
SMALL_GAP = 0.05
"""The gap to plan for where none was seen."""


def wilson(accuracy: float, questions: int) -> tuple[float, float]:
    """Wilson's 95% interval for an accuracy."""
    weight = _Z**2 / questions
    middle = (accuracy + weight / 2) / (1 + weight)
    half = math.sqrt(weight * accuracy * (1 - accuracy) + weight**2 / 4) / (1 + weight)
    return max(0.0, middle - half), min(1.0, middle + half)


class Comparison(NamedTuple):
    """One arm against another, on the same questions."""

    difference: float
    wins: int
    """The questions on which it scored higher."""
    losses: int
    p_value: float
    verdict: str
    questions_needed: int | None
    """If it is too close to call: about how many would show a gap of this size, four times in five."""


def compare(first: Sequence[float], other: Sequence[float]) -> Comparison:
    """McNemar's test of each question's scores, in a form that also takes averages.

    If the arms are equal, each question's gap is as likely to have either sign. The gaps' sum then has
    the sum of their squares as its variance.
    """
    gaps = [theirs - ours for ours, theirs in zip(first, other, strict=True) if theirs != ours]
    total = round(math.fsum(gaps), 9)  # thirds that cancel must give zero
    squares = math.fsum(gap**2 for gap in gaps)
    p_value = math.erfc(abs(total) / math.sqrt(2 * squares)) if gaps else 1.0
    wins = sum(gap > 0 for gap in gaps)
    count = len(first)
    found = Comparison(total / count, wins, len(gaps) - wins, p_value, "too close to call", None)
    if p_value < _LEVEL and len(gaps) >= _FEWEST_DIFFERING:
        return found._replace(verdict="better" if total > 0 else "worse")
    needed = questions_to_show(abs(found.difference) or SMALL_GAP, squares / count or SMALL_GAP)
    return found._replace(questions_needed=_rounded_up(max(needed, count + 1)))


def questions_to_show(gap: float, disagreement: float) -> float:
    """The questions that show a gap four times in five, where arms differ on that share of them."""
    disagreement = max(disagreement, gap**2)
    deviations = _Z * math.sqrt(disagreement) + _Z_OF_POWER * math.sqrt(disagreement - gap**2)
    return max((deviations / gap) ** 2, _FEWEST_DIFFERING * disagreement / gap**2)


def _rounded_up(number: float) -> int:
    """To two figures, since it rests on a gap that is itself uncertain."""
    step: int = 10 ** max(0, len(str(int(number))) - 2)
    return math.ceil(number / step) * step
