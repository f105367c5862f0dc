"""Puts a Word paragraph's text boxes in the order of reading. They are stored as they were made."""

from __future__ import annotations

from lxml import etree

from .package import Element, attribute
from .reading_order import Placed, as_read


def put_boxes_in_order(root: Element) -> None:
    by_paragraph: dict[tuple[Element, str], list[Placed]] = {}
    for anchor in root.iter("{*}anchor"):
        run = next(anchor.iterancestors("{*}r"), None)
        is_a_box = anchor.find(".//{*}txbxContent") is not None
        if is_a_box and run is not None and run.find("{*}t") is None and _offset(anchor, "V") is not None:
            base = attribute(anchor.find("{*}positionV"), "relativeFrom")  # only equal ones can be compared
            boxes = by_paragraph.setdefault((run.getparent(), base), [])
            if not (boxes and boxes[-1].shape is run):
                boxes.append(Placed(run, [_span(anchor, "V", "cy"), _span(anchor, "H", "cx")]))
    for (paragraph, _), boxes in by_paragraph.items():
        slots = [etree.Element("slot") for _ in boxes]
        for box, slot in zip(boxes, slots, strict=True):
            paragraph.replace(box.shape, slot)
        for slot, run in zip(slots, as_read(boxes), strict=True):
            paragraph.replace(slot, run)


def _offset(anchor: Element, axis: str) -> int | None:
    offset = anchor.findtext(f"{{*}}position{axis}/{{*}}posOffset")
    return int(offset) if offset else None


def _span(anchor: Element, axis: str, size: str) -> tuple[int, int]:
    start = _offset(anchor, axis) or 0
    return start, start + int(attribute(anchor.find("{*}extent"), size, "0"))
