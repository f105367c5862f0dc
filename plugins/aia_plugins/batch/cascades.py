"""Works out how cascades would have done, from the answers that their models gave alone.

A set of answers is an integer with a bit for each, so that thousands of cascades take a moment.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from aia import AnswerValue

_COST_BITS = 20
_MOST_CREWS = 12_000


class Record(NamedTuple):
    """What one model answered, answer by answer."""

    values: list[AnswerValue | None]
    """`None` where it would not count toward an agreement."""
    right: list[bool]
    costs: list[float]


class Figures(NamedTuple):
    """How a cascade does on some answers. One of a single model is that model alone."""

    models: tuple[int, ...]
    right: int
    cost: float


def bits(flags: Iterable[object]) -> int:
    return int("0" + "".join(["1" if flag else "0" for flag in flags]), 2)


class Cascades:
    """Every cascade of some models, which are known by their positions."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._count = len(records)
        self._right = [bits(record.right) for record in records]
        self._prices = [_Prices(record.costs) for record in records]
        self._agreeing = {
            (a, b): bits(map(_agree, records[a].values, records[b].values))
            for a, b in combinations(range(self._count), 2)
        }

    def figures(self, models: tuple[int, ...], answers: int) -> Figures:
        *first, last = models
        agreed = self._agreed(first, answers) if first else 0
        passed_on = answers & ~agreed
        right = (agreed & self._right[models[0]] | passed_on & self._right[last]).bit_count()
        cost = sum(self._prices[model].of(answers) for model in first) + self._prices[last].of(passed_on)
        return Figures(models, right, cost)

    def cheapest(self, answers: int, least_right: int, single: Figures) -> Figures:
        """The cheapest that gets so many right, or else that single model.

        A further model can only add to the cost, so a cascade that is too dear already is not extended.
        """
        best = single
        alone = [prices.of(answers) for prices in self._prices]
        everyone = list(range(self._count))
        # Each set of first models, with the last models that could still make it the cheapest.
        open_ends: dict[tuple[int, ...], list[int]] = {(model,): everyone for model in everyone}
        while open_ends:
            crews = (
                ((*crew, added), lasts)
                for crew, lasts in sorted(open_ends.items(), key=lambda item: sum(alone[m] for m in item[0]))
                for added in range(crew[-1] + 1, self._count)
            )
            extended = {}
            for crew, lasts in islice(crews, _MOST_CREWS):
                upfront = sum(alone[model] for model in crew)
                if upfront >= best.cost:
                    continue
                agreed = self._agreed(crew, answers)
                passed_on = answers & ~agreed
                agreed_right = (agreed & self._right[crew[0]]).bit_count()
                cheap_enough = []
                for last in (model for model in lasts if model not in crew):
                    cost = upfront + self._prices[last].of(passed_on)
                    right = agreed_right + (passed_on & self._right[last]).bit_count()
                    if cost < best.cost and right >= least_right:
                        best = Figures((*crew, last), right, cost)
                    elif cost < best.cost:
                        cheap_enough.append(last)
                if cheap_enough:
                    extended[crew] = cheap_enough
            open_ends = extended
        return best

    def _agreed(self, models: Sequence[int], answers: int) -> int:
        for pair in combinations(sorted(models), 2):
            answers &= self._agreeing[pair]
        return answers


def _agree(one: AnswerValue | None, other: AnswerValue | None) -> bool | None:
    return one is not None and other is not None and (one is other or one.same_as(other))


class _Prices:
    """One model's costs as whole numbers, with a set of answers for each binary digit."""

    def __init__(self, costs: Sequence[float]) -> None:
        self._unit = max(costs) / (2**_COST_BITS - 1) or 1
        digits = "".join([f"{round(cost / self._unit):0{_COST_BITS}b}" for cost in costs])
        self._planes = [int(digits[place::_COST_BITS], 2) for place in reversed(range(_COST_BITS))]

    def of(self, answers: int) -> float:
        return self._unit * sum((plane & answers).bit_count() << n for n, plane in enumerate(self._planes))
