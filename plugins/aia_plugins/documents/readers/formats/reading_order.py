"""The order in which boxes that stand anywhere on a page are read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from math import prod
from typing import NamedTuple

from .package import Element


class Placed(NamedTuple):
    shape: Element
    spans: list[tuple[int, int]]
    """Where it starts and ends, down the page and across it."""

    def holds_middle_of(self, other: Placed) -> bool:
        pairs = zip(self.spans, other.spans, strict=True)
        return all(start < sum(span) / 2 < end for (start, end), span in pairs)


def as_read(shapes: list[Placed]) -> Iterator[Element]:
    """Parts them again and again at the widest gap, so that what stands close together stays together."""
    waiting = [shapes]
    while waiting:
        block = waiting.pop()
        if len(block) < 2:
            yield from (each.shape for each in block)
        else:
            waiting += reversed(_in_two(block))


def _in_two(block: list[Placed]) -> list[list[Placed]]:
    """A box that others stand in, as a slide's main one often is, hides their gaps. It comes first."""
    gap, *parts = max((_widest_gap(block, axis) for axis in (0, 1)), key=lambda cut: cut[0])
    largest = max(block, key=lambda each: prod(end - start for start, end in each.spans))
    others = [each for each in block if each is not largest]
    if gap < 0 and sum(map(largest.holds_middle_of, others)) > 1:
        return [[largest], others]
    return parts


def _widest_gap(block: list[Placed], axis: int) -> tuple[int, list[Placed], list[Placed]]:
    """Its width, which is negative if all overlap, and the shapes before and after it."""
    block = sorted(block, key=lambda each: each.spans[axis][0])
    ends = accumulate((each.spans[axis][1] for each in block), max)
    gaps = [after.spans[axis][0] - end for after, end in zip(block[1:], ends, strict=False)]
    cut = gaps.index(max(gaps)) + 1
    return max(gaps), block[:cut], block[cut:]
