"""Charts, diagrams and pictures, which Word, Excel and PowerPoint store in the same way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from . import marks, numbers
from .conversion import Conversion, Look
from .package import Element, Package, attribute, link_id, name_of, words_in

_AXES = ("{*}catAx", "{*}dateAx", "{*}valAx")


def chart(package: Package, part: str) -> str:
    """Its titles, and its data as CSV with a row for each series."""
    root = package.tree(part)
    is_1904 = attribute(root.find("{*}date1904"), "val") in ("1", "true")
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    rows: list[list[str]] = []
    last_labels: dict[int, str] = {}
    for series in root.iter("{*}ser"):
        labels = _points(series, epoch, "cat", "xVal")
        values = _points(series, epoch, "val", "yVal")
        places = sorted(labels.keys() | values.keys())
        if labels != last_labels:
            rows.append(["", *(labels.get(place, "") for place in places)])
            last_labels = labels
        name = series.findtext("{*}tx//{*}v", "")
        rows.append([name, *(values.get(place, "") for place in places)])
        if sizes := _points(series, epoch, "bubbleSize"):
            rows.append([f"{name} (size)", *(sizes.get(place, "") for place in places)])
    holders = root.iter("{*}chart", *_AXES)
    titles = [words_in(title) for each in holders for title in each.iterfind("{*}title")]
    heading = ": ".join(filter(None, ["Chart", "; ".join(filter(None, titles))]))
    return f"[{heading}]\n{marks.as_csv(rows)}" if rows else f"[{heading}, whose data is not read]"


def mend_diagrams(package: Package, part: str, conversion: Conversion) -> None:
    """anydoc would run the lines of a SmartArt box together."""
    for diagram in package.linked(part, "diagramData"):
        for box in package.edit(diagram).iterfind(".//{*}pt/{*}t"):
            has_words = False
            gap = ""
            for each in box.iterdescendants("{*}p", "{*}br", "{*}t"):
                if name_of(each) != "t":
                    gap = "; " * has_words
                elif each.text:
                    mend_run(conversion, each)
                    each.text = gap + each.text
                    has_words, gap = True, ""


def mend_run(conversion: Conversion, text: Element, state: str = "") -> None:
    """Marks what a run's format means, such as that it is raised."""
    run = text.getparent()
    height = float(attribute(run.find("{*}rPr"), "baseline", "0").removesuffix("%"))
    shift = "superscript" if height > 0 else "subscript" if height < 0 else ""
    font = attribute(run.find("{*}rPr/{*}latin"), "typeface")
    sign_font = attribute(run.find("{*}rPr/{*}sym"), "typeface")
    words = text.text or ""
    if not marks.is_sign_font(font):
        words = "".join(marks.as_drawn(c, sign_font) if "\uf000" < c < "\uf100" else c for c in words)
    text.text = conversion.span(words, Look(shift, font, state))


def description(drawing: Element) -> str:
    """The words that its author gave a picture."""
    return attribute(next(drawing.iter("{*}docPr", "{*}cNvPr"), None), "descr")


def on_sheet(package: Package, part: str) -> Iterator[str]:
    """The charts, pictures and text boxes that lie over a sheet's cells."""
    links = package.links(part)
    for each in package.tree(part).iter("{*}chart", "{*}pic", "{*}sp"):
        if name_of(each) == "pic":
            yield marks.picture(description(each))
        elif link := links.get(link_id(each)):
            yield chart(package, link.part)
        elif words := words_in(each):
            yield f"[Text box: {words}]"


def _points(series: Element, epoch: datetime, *kinds: str) -> dict[int, str]:
    """By their place, since an empty point is not stored. Labels of several levels are joined."""
    points: dict[int, str] = {}
    for data in series.iterchildren(*(f"{{*}}{kind}" for kind in kinds)):
        code = data.findtext(".//{*}formatCode")
        for count, point in enumerate(data.iter("{*}pt")):
            place = int(point.get("idx", count))
            text = point.findtext("{*}v", "")
            text = text if code is None else _number(text, point.get("formatCode", code), epoch)
            points[place] = f"{text} {points.get(place, '')}".strip()
    return points


def _number(text: str, code: str, epoch: datetime) -> str:
    try:
        if re.search("(?i)[ymdh]", re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", code)):
            return str(epoch + timedelta(seconds=round(float(text) * 86_400))).removesuffix(" 00:00:00")
        return numbers.shown(float(text), code)
    except (ValueError, OverflowError):
        return text  # such as #N/A
