"""The looks of an OpenDocument spreadsheet, which stores each cell's text as it is shown."""

from __future__ import annotations

from lxml import etree

from . import marks
from .looks import Looks, Style
from .package import Element, Package, attribute, name_of, shift_of

_NUMBERS = ("float", "percentage", "currency", "date", "time")
_STRIKES = ("text-line-through-style", "text-line-through-type")
_MARKED = "marked"
_MOST_ROWS = 1 << 20
_MOST_COLUMNS = 1 << 14


def of_ods(package: Package) -> dict[str, Looks]:
    found = {}
    looks, row, column = Looks(), 0, 0
    struck: set[str] = set()
    shifts: dict[str, str] = {}
    tags = ("{*}style", "{*}table", "{*}table-column", "{*}table-row")
    for _, element in etree.iterparse(package.open("content.xml"), tag=tags, resolve_entities=False):
        kind = name_of(element)
        is_hidden = attribute(element, "visibility", "visible") != "visible"
        if kind == "style":
            properties = element.find("{*}text-properties")
            shifts[attribute(element, "name")] = shift_of(attribute(properties, "text-position"))
            if any(attribute(properties, name, "none") != "none" for name in _STRIKES):
                struck.add(attribute(element, "name"))
        elif kind == "table-column":
            columns = _repeats(element, "columns", column, _MOST_COLUMNS)
            looks.hidden_columns.update(columns if is_hidden else ())
            column = columns.stop
        elif kind == "table-row":
            rows = _repeats(element, "rows", row, _MOST_ROWS)
            looks.hidden_rows.update(rows if is_hidden else ())
            _mark_spans(element, shifts, struck)
            if styles := _note_cells(element, row, looks, struck):
                looks.styles.update(dict.fromkeys(rows, styles))
            row = rows.stop
        else:
            found[attribute(element, "name")] = looks
            looks, row, column = Looks(), 0, 0
        element.clear()
    return found


def _mark_spans(row: Element, shifts: dict[str, str], struck: set[str]) -> None:
    """Writes into a row's text what is raised, lowered or struck within a cell."""
    for span in row.iter("{*}span"):
        style = attribute(span, "style-name")
        if span.text and (shifts.get(style) or style in struck):
            if shift := shifts.get(style):
                span.text = marks.raised(span.text) if shift == "superscript" else marks.lowered(span.text)
            span.text = f"~~{span.text}~~" if style in struck else span.text
            next(span.iterancestors("{*}table-cell"), row).set(_MARKED, "yes")


def _note_cells(cells: Element, row: int, looks: Looks, struck: set[str]) -> dict[int, Style]:
    """Notes a row's links, comments, pictures and merged cells, and gives its styles."""
    styles: dict[int, Style] = {}
    column = 0
    for cell in cells:
        columns = _repeats(cell, "columns", column, _MOST_COLUMNS)
        if len(cell):
            shown = _text(cell) if cell.get(_MARKED) or attribute(cell, "value-type") in _NUMBERS else ""
            style = Style(struck=attribute(cell, "style-name") in struck, shown=shown)
            styles |= dict.fromkeys(columns if any(style) else (), style)
            for each in cell.iter("{*}a", "{*}annotation", "{*}frame"):
                if name_of(each) == "a":
                    looks.links[row, column] = attribute(each, "href")
                elif name_of(each) == "annotation":
                    looks.comments.append(((row, column), marks.comment("", _text(each))))
                else:
                    looks.drawings.append(marks.picture(each.findtext("{*}title", "")))
            if (height := int(attribute(cell, "number-rows-spanned", "1"))) > 1:
                looks.merged.append(((row, column), (row + height - 1, column)))
        column = columns.stop
    return styles


def _repeats(element: Element, direction: str, start: int, most: int) -> range:
    return range(start, min(start + int(attribute(element, f"number-{direction}-repeated", "1")), most))


def _text(element: Element) -> str:
    for space in element.iter("{*}s"):
        space.text = " "
    return " ".join("".join(paragraph.itertext()) for paragraph in element.iterfind("{*}p"))
