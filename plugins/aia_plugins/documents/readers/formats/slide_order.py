"""Puts a slide's shapes in the order of reading. They are stored from the back to the front."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .package import Element, attribute, name_of
from .reading_order import Placed, as_read

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic", "AlternateContent")
_TITLES = ("title", "ctrTitle")
_MARGINS = ("ftr", "dt", "sldNum")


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
            placed.append(Placed(shape, spans))
        else:
            rest.append(shape)
    group.extend([*titles, *as_read(placed), *rest])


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
