"""Puts a slide's shapes in the order of reading. They are stored from the back to the front."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

from .package import Element, attribute, name_of

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic", "AlternateContent")
_TITLES = ("title", "ctrTitle")
_MARGINS = ("ftr", "dt", "sldNum")


class _Placed(NamedTuple):
    shape: Element
    spans: list[tuple[int, int]]
    """Where it starts and ends, down the slide and across it."""

    def holds_middle_of(self, other: _Placed) -> bool:
        pairs = zip(self.spans, other.spans, strict=True)
        return all(start < sum(span) / 2 < end for (start, end), span in pairs)


def put_in_order(group: Element, templates: Sequence[Element]) -> None:
    """The title, then the words by their places, then the rest. `templates` are its layout and master."""
    titles, placed, rest = [], [], []
    for shape in (each for each in group if name_of(each) in _SHAPES):
        if name_of(shape) == "grpSp":
            put_in_order(shape, templates)
        has_content = "".join(shape.itertext("{*}t")).strip() or name_of(shape) == "graphicFrame"
        kind = attribute(shape.find("*/*/{*}ph"), "type")
        if kind in _TITLES:
            titles.append(shape)
        elif has_content and kind not in _MARGINS and (spans := _spans(shape, templates)):
            placed.append(_Placed(shape, spans))
        else:
            rest.append(shape)
    group.extend([*titles, *_as_read(placed), *rest])


def _as_read(shapes: list[_Placed]) -> Iterator[Element]:
    """Parts them again and again at the widest gap, so that what stands close together stays together."""
    waiting = [shapes]
    while waiting:
        block = waiting.pop()
        if len(block) < 2:
            yield from (each.shape for each in block)
        else:
            waiting += reversed(_in_two(block))


def _in_two(block: list[_Placed]) -> list[list[_Placed]]:
    """A box that others stand in, as a slide's main one often is, hides their gaps. It comes first."""
    gap, *parts = max((_widest_gap(block, axis) for axis in (0, 1)), key=lambda cut: cut[0])
    largest = max(block, key=lambda each: prod(end - start for start, end in each.spans))
    others = [each for each in block if each is not largest]
    if gap < 0 and sum(map(largest.holds_middle_of, others)) > 1:
        return [[largest], others]
    return parts


def _widest_gap(block: list[_Placed], axis: int) -> tuple[int, list[_Placed], list[_Placed]]:
    """Its width, which is negative if all overlap, and the shapes before and after it."""
    block = sorted(block, key=lambda each: each.spans[axis][0])
    ends = accumulate((each.spans[axis][1] for each in block), max)
    gaps = [after.spans[axis][0] - end for after, end in zip(block[1:], ends, strict=False)]
    cut = gaps.index(max(gaps)) + 1
    return max(gaps), block[:cut], block[cut:]


def _spans(shape: Element, templates: Sequence[Element]) -> list[tuple[int, int]]:
    for holder in (shape, *_inherited_from(shape, templates)):
        corner, size = (holder.find(f".//{{*}}xfrm/{{*}}{name}") for name in ("off", "ext"))
        if corner is not None and size is not None:
            starts = {axis: int(corner.get(axis, 0)) for axis in "yx"}
            return [(start, start + int(size.get(f"c{axis}", 0))) for axis, start in starts.items()]
    return []


def _inherited_from(shape: Element, templates: Sequence[Element]) -> Iterator[Element]:
    """A placeholder has its place from the layout's of its number, or else from the master's of its type."""
    own = shape.find("*/*/{*}ph")
    for template, key in zip(templates, ("idx", "type"), strict=False) if own is not None else ():
        for each in template.iterfind(".//{*}sp"):
            other = each.find("*/*/{*}ph")
            if other is not None and attribute(other, key, "body") == attribute(own, key, "body"):
                yield each
