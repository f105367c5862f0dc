"""Restates a Word document's numbering so that anydoc counts as Word does.

anydoc counts for each list, where Word counts for each definition, which lists may share. It also misses a
level that a style names, does not count a level that is skipped, and starts from 1 where Word starts from 0.
"""

from __future__ import annotations

from collections.abc import Mapping

from lxml import etree

from .package import Element, attribute, words_in


def mend_numbering(body: Element, numbering: Element, styles: Mapping[str, Element]) -> None:
    w = body.tag.removesuffix("document")
    _mend_levels(w, numbering)
    lists = {attribute(each, "numId"): each for each in numbering.iterfind("{*}num")}
    counting: dict[str, str] = {}  # the list that counts for each definition
    used: set[str] = set()
    depths: dict[str, int] = {}
    bound = _levels_of_styles(numbering)
    for paragraph in list(body.iter(f"{w}p")):
        properties = paragraph.find(f"{w}pPr")
        if properties is None:
            continue
        number, level = _stated(properties, styles)
        if number not in lists:
            continue
        if _takes_no_number(paragraph):
            _restate(w, properties, "0", 0)
            continue
        definition = attribute(lists[number].find("{*}abstractNumId"), "val")
        if level is None:
            level = bound.get((definition, attribute(properties.find(f"{w}pStyle"), "val")), 0)
        if lists[number].find("{*}lvlOverride/{*}lvl") is None:  # or it has formats of its own
            restarts = number not in used and lists[number].find(".//{*}startOverride") is not None
            used.add(number)
            if restarts or definition not in counting:
                counting[definition] = number
            number = counting[definition]
        for skipped in range(depths.get(number, -1) + 1, min(level, 9)):
            paragraph.addprevious(_unseen_heading(w, number, skipped))
        depths[number] = level
        _restate(w, properties, number, level)


def _takes_no_number(paragraph: Element) -> bool:
    """A deleted paragraph takes none, and nor does one that holds only a section's break."""
    is_deleted = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
    ends_a_section = paragraph.find("{*}pPr/{*}sectPr") is not None
    return is_deleted or (ends_a_section and not words_in(paragraph))


def _mend_levels(w: str, numbering: Element) -> None:
    for level in numbering.iterfind("{*}abstractNum/{*}lvl"):
        level.extend(level.findall("{*}AlternateContent/{*}Fallback/*"))  # for a format such as 001
        if level.find("{*}start") is None:
            etree.SubElement(level, f"{w}start", {f"{w}val": "0"})
    _pass_on_starts(numbering)


def _pass_on_starts(numbering: Element) -> None:
    """A list that has a format of its own still starts where its definition does."""
    starts = {
        (attribute(level.getparent(), "abstractNumId"), attribute(level, "ilvl")): level.find("{*}start")
        for level in numbering.iterfind("{*}abstractNum/{*}lvl")
    }
    for each in numbering.iterfind("{*}num"):
        definition = attribute(each.find("{*}abstractNumId"), "val")
        for level in each.iterfind("{*}lvlOverride/{*}lvl"):
            start = starts.get((definition, attribute(level, "ilvl")))
            if start is not None and level.find("{*}start") is None:
                etree.SubElement(level, start.tag, start.attrib)


def _stated(properties: Element, styles: Mapping[str, Element]) -> tuple[str, int | None]:
    """A paragraph's list and level, as it or the nearest of its styles gives them."""
    number = attribute(properties.find("{*}numPr/{*}numId"), "val")
    level = attribute(properties.find("{*}numPr/{*}ilvl"), "val")
    name = attribute(properties.find("{*}pStyle"), "val")
    seen = set()
    while not number and name in styles and name not in seen:
        seen.add(name)
        number = attribute(styles[name].find("{*}pPr/{*}numPr/{*}numId"), "val")
        level = level or attribute(styles[name].find("{*}pPr/{*}numPr/{*}ilvl"), "val")
        name = attribute(styles[name].find("{*}basedOn"), "val")
    return number, int(level) if level.isdecimal() else None


def _levels_of_styles(numbering: Element) -> dict[tuple[str, str], int]:
    """The level that each definition ties to a style."""
    levels = {}
    for style in numbering.iterfind("{*}abstractNum/{*}lvl/{*}pStyle"):
        level = style.getparent()
        definition = attribute(level.getparent(), "abstractNumId")
        levels[definition, attribute(style, "val")] = int(attribute(level, "ilvl", "0"))
    return levels


def _restate(w: str, properties: Element, number: str, level: int) -> None:
    etree.strip_elements(properties, f"{w}numPr")
    stated = etree.SubElement(properties, f"{w}numPr")
    etree.SubElement(stated, f"{w}numId", {f"{w}val": number})
    etree.SubElement(stated, f"{w}ilvl", {f"{w}val": str(level)})


def _unseen_heading(w: str, number: str, level: int) -> Element:
    """An empty heading takes a number, and anydoc prints nothing for it."""
    paragraph = etree.Element(f"{w}p")
    properties = etree.SubElement(paragraph, f"{w}pPr")
    etree.SubElement(properties, f"{w}outlineLvl", {f"{w}val": "0"})
    _restate(w, properties, number, level)
    return paragraph
