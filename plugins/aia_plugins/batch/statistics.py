"""How far an accuracy can be trusted, and whether two differ by more than chance.

The question is the unit throughout. Its repeats are averaged, since they are not independent.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations
_Z_OF_POWER = 0.8416212335729143  # and 80% lies below this many
_LEVEL = 0.05
_FEWEST_DIFFERING = 6  # five coins fall alike more often than one time in twenty
_NEGLIGIBLE = 1e-20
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


class Scores(NamedTuple):
    """For each question, how many of an arm's answers were right, and how many met an error."""

    hits: Sequence[int]
    errors: Sequence[int]


def compare(first: Scores, other: Scores, repeats: int = 1) -> Comparison:
    """Compares the questions on which neither arm met an error.

    A verdict must also hold if every error had gone against it, so that none comes from an outage.
    """
    pairs = list(zip(first.hits, first.errors, other.hits, other.errors, strict=True))
    gaps = [theirs - ours for ours, our_errors, theirs, errors in pairs if not (our_errors or errors)]
    difference = sum(gaps) / repeats / max(len(gaps), 1)
    wins = sum(gap > 0 for gap in gaps)
    losses = sum(gap < 0 for gap in gaps)
    found = Comparison(difference, wins, losses, exact_p_value(gaps), "no verdict", None)
    if found.p_value < _LEVEL:
        if difference > 0:
            least_leads = [theirs - ours - our_errors for ours, our_errors, theirs, _ in pairs]
        else:
            least_leads = [ours - theirs - errors for ours, _, theirs, errors in pairs]
        holds = sum(least_leads) > 0 and exact_p_value(least_leads) < _LEVEL
        return found._replace(verdict="better" if difference > 0 else "worse") if holds else found
    if len(gaps) < len(pairs):
        return found
    disagreement = sum(gap**2 for gap in gaps) / repeats**2 / len(gaps)
    needed = questions_to_show(abs(difference) or SMALL_GAP, disagreement or SMALL_GAP)
    return found._replace(
        verdict="too close to call", questions_needed=_rounded_up(max(needed, len(gaps) + 1))
    )


def exact_p_value(gaps: Sequence[int]) -> float:
    """The chance of so large a sum, if each gap is as likely to have either sign.

    With gaps of one size this is McNemar's exact test. Repeats give gaps of several sizes.
    """
    chances = {0: 1.0}
    for size, count in Counter(abs(gap) for gap in gaps if gap).items():
        sums: dict[int, float] = defaultdict(float)
        for heads in range(count + 1):
            if (chance := _chance_of_heads(heads, count)) > _NEGLIGIBLE:
                for total, earlier in chances.items():
                    sums[total + size * (2 * heads - count)] += earlier * chance
        chances = {total: chance for total, chance in sums.items() if chance > _NEGLIGIBLE}
    seen = abs(sum(gaps))
    return min(1.0, math.fsum(chance for total, chance in chances.items() if abs(total) >= seen))


def _chance_of_heads(heads: int, coins: int) -> float:
    ways = math.lgamma(coins + 1) - math.lgamma(heads + 1) - math.lgamma(coins - heads + 1)
    return math.exp(ways - coins * math.log(2))


def questions_to_show(gap: float, disagreement: float) -> float:
    """The questions that show a gap four times in five, where arms differ on that share of them."""
    disagreement = max(disagreement, gap**2)
    deviations = _Z * math.sqrt(disagreement) + _Z_OF_POWER * math.sqrt(disagreement - gap**2)
    for_exact_test = 2 / gap  # Fleiss's correction for continuity
    return max((deviations / gap) ** 2 + for_exact_test, _FEWEST_DIFFERING * disagreement / gap**2)


def _rounded_up(number: float) -> int:
    """To two figures, since it rests on a gap that is itself uncertain."""
    step: int = 10 ** max(0, len(str(int(number))) - 2)
    return math.ceil(number / step) * step
