"""Word's `.docx`: a pass over its XML for what anydoc would lose, and then anydoc."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lxml import etree

from . import drawings, marks
from .conversion import Conversion, Look
from .docx_boxes import put_boxes_in_order
from .docx_numbering import mend_numbering
from .package import Element, Package, attribute, link_id, name_of, words_in

_OFF = ("0", "false", "off")
_CHANGES = {"del": "deleted", "moveFrom": "deleted", "ins": "inserted", "moveTo": "inserted"}
_SHOWN_BY_ANYDOC = ("{*}txbxContent", "{*}relIds")  # text boxes and SmartArt


def text(data: bytes) -> str:
    package = Package(data)
    main = package.main_part()
    document = _Document(package, main)
    for part in [main, *package.linked(main, "footnotes", "endnotes")]:
        document.mend(part, package.edit(part))
        drawings.mend_diagrams(package, part, document.conversion)
    mend_numbering(package.edit(main), package.edit(package.first_linked(main, "numbering")), document.styles)
    unused = _unused_margins(package, main)
    margins = [
        f"[hidden: {line}]" if part in unused else line
        for part in package.linked(main, "header", "footer")
        for line in document.lines(part)
        if line.strip()
    ]
    return document.conversion.markdown(package.saved(), "docx") + marks.margins(margins)


def _unused_margins(package: Package, main: str) -> set[str]:
    """Word keeps the headers and footers of first and even pages when those are turned off."""
    body = package.edit(main)
    settings = package.tree(package.first_linked(main, "settings"))
    switches = {"first": body.findall(".//{*}titlePg"), "even": settings.findall("{*}evenAndOddHeaders")}
    off = {kind for kind, found in switches.items() if all(attribute(each, "val") in _OFF for each in found)}
    links = package.links(main)
    references = body.iter("{*}headerReference", "{*}footerReference")
    ids = (link_id(each) for each in references if attribute(each, "type") in off)
    return {links[each].part for each in ids if each in links}


class _Document:
    def __init__(self, package: Package, main: str) -> None:
        self.conversion = Conversion()
        styles = package.tree(package.first_linked(main, "styles"))
        self._w = package.edit(main).tag.removesuffix("document")
        self.styles = {each.get(f"{self._w}styleId"): each for each in styles.iterfind("{*}style")}
        self._package = package
        comments = package.tree(package.first_linked(main, "comments"))
        self._comments = {attribute(each, "id"): each for each in comments}
        self._style_properties = cache(self._inherited)
        self._links = cache(package.links)

    def mend(self, part: str, root: Element) -> None:
        w = self._w
        put_boxes_in_order(root)
        for element in list(root.iter(f"{w}sym", f"{w}noBreakHyphen", f"{w}delText")):
            self._as_text(element)
        for element in list(root.iter(f"{w}ruby")):
            base, reading = (
                "".join(each.text or "" for each in element.iterfind(f"{w}{tag}//{w}t"))
                for tag in ("rubyBase", "rt")
            )
            self._replace(element, marks.with_reading(base, reading))
        for element in list(root.iter(f"{w}r")):
            self._mend_run(element)
        for element in list(root.iter(f"{w}drawing", f"{w}pict", f"{w}object")):
            self._replace(element, self._drawing(part, element))
        for element in list(root.iter(f"{w}commentReference")):
            if (comment := self._comments.get(attribute(element, "id"))) is not None:
                self._replace(element, " " + marks.comment(attribute(comment, "author"), words_in(comment)))
        for element in list(root.iter(f"{w}ffData")):
            self._add_choice(element)
        for element in list(root.iter(f"{w}del", f"{w}moveFrom")):
            if len(element):
                element.tag = f"{w}ins"  # which anydoc reads, now that its runs are marked
        for element in list(root.iter(f"{w}altChunk")):
            element.tag = f"{w}p"
            element.append(self._run("[An embedded document, which is not read]"))
        for element in list(root.iter(f"{w}tbl")):
            self._mend_table(element)

    def lines(self, part: str) -> Iterator[str]:
        """The paragraphs of a header or a footer, which anydoc passes over."""
        root = self._package.tree(part)
        self.mend(part, root)
        for paragraph in root.iter("{*}p"):
            if next(paragraph.iterancestors("{*}Fallback"), None) is None:
                parts = paragraph.iter("{*}t", "{*}tab", "{*}ptab", "{*}br")
                own = (each for each in parts if next(each.iterancestors("{*}p")) is paragraph)
                yield self.conversion.resolved("".join(each.text or " " for each in own))

    def _as_text(self, element: Element) -> None:
        if name_of(element) == "sym":
            sign = chr(int(attribute(element, "char", "3F"), 16))
            element.text = self.conversion.token(marks.as_drawn(sign, attribute(element, "font")))
            element.set("drawn", "")
        elif name_of(element) == "noBreakHyphen":
            element.text = "-"
        element.tag = f"{self._w}t"

    def _mend_run(self, run: Element) -> None:
        w = self._w
        paragraph = next(run.iterancestors(f"{w}p"), run)
        own = _properties(run.find(f"{w}rPr"))
        style = attribute(paragraph.find(f"{w}pPr/{w}pStyle"), "val")
        found = self._style_properties(style) | self._style_properties(own.get("rStyle", "")) | own
        change = next(run.iterancestors(*(w + tag for tag in _CHANGES)), None)
        state = "" if change is None else _CHANGES[name_of(change)]
        if found.get("vanish", "0") not in _OFF:
            state = state or "hidden"
        shift = found.get("vertAlign", "")
        look = Look(shift if shift.endswith("script") else "", found.get("rFonts", ""), state)
        for text in run.iterfind(f"{w}t") if look.matters else ():
            is_drawn = text.get("drawn") is not None
            text.text = self.conversion.span(text.text or "", look._replace(font="") if is_drawn else look)

    def _inherited(self, style_id: str) -> dict[str, str]:
        """The properties that a style, and those that it is based on, give its text."""
        found: dict[str, str] = {}
        seen = set()
        while style_id in self.styles and style_id not in seen:
            seen.add(style_id)
            found = _properties(self.styles[style_id].find("{*}rPr")) | found
            style_id = attribute(self.styles[style_id].find("{*}basedOn"), "val")
        return found

    def _drawing(self, part: str, drawing: Element) -> str:
        """Its mark, or '' to leave it to anydoc."""
        if next(drawing.iter(*_SHOWN_BY_ANYDOC), None) is not None:
            return ""
        for chart in drawing.iter("{*}chart"):
            if link := self._links(part).get(link_id(chart)):
                return drawings.chart(self._package, link.part) + "\n"
        for embedded in drawing.iter("{*}OLEObject"):
            return marks.embedded(attribute(embedded, "ProgID"))
        for art in drawing.iter("{*}textpath"):
            return f"[Watermark or lettering: {art.get('string')}]" if art.get("string") else ""
        has_picture = next(drawing.iter("{*}blip", "{*}imagedata"), None) is not None
        return marks.picture(drawings.description(drawing)) if has_picture else ""

    def _add_choice(self, field: Element) -> None:
        """The state of an old form's box or list is in no text."""
        run = next(field.iterancestors("{*}r"))
        for box in field.iterfind("{*}checkBox"):
            states = _properties(box)
            ticked = states.get("checked", states.get("default", "0")) not in _OFF
            run.addprevious(self._run(marks.checkbox(ticked)))
        for choices in field.iterfind("{*}ddList"):
            states = _properties(choices)
            chosen = int(states.get("result", states.get("default", "0")))
            for entry in choices.findall("{*}listEntry")[chosen : chosen + 1]:
                run.addprevious(self._run(attribute(entry, "val")))

    def _mend_table(self, table: Element) -> None:
        w = self._w
        while wrappers := list(table.iterchildren(f"{w}sdt", f"{w}sdtContent", f"{w}customXml")):
            for wrapper in wrappers:  # anydoc would drop the rows inside
                for child in list(wrapper):
                    wrapper.addprevious(child)
                table.remove(wrapper)
        above: dict[int, str] = {}  # anydoc loses a merge in a row that starts late, and a merged header
        for row in table.iterfind(f"{w}tr") if table.find(f".//{w}vMerge") is not None else ():
            column = int(attribute(row.find(f"{w}trPr/{w}gridBefore"), "val", "0"))
            for cell in (each for each in row.iter(f"{w}tc") if next(each.iterancestors(f"{w}tr")) is row):
                merge = cell.find(f"{w}tcPr/{w}vMerge")
                if merge is not None and attribute(merge, "val") == "restart":
                    above[column] = marks.merged(self.conversion.resolved(words_in(cell)))
                elif merge is not None:
                    merge.getparent().remove(merge)
                    etree.SubElement(cell, f"{w}p").append(self._run(above.get(column, "")))
                column += int(attribute(cell.find(f"{w}tcPr/{w}gridSpan"), "val", "1"))

    def _replace(self, element: Element, mark: str) -> None:
        if mark:
            element.clear()
            element.tag = f"{self._w}t"
            element.text = self.conversion.token(mark)

    def _run(self, mark: str) -> Element:
        run = etree.Element(f"{self._w}r")
        etree.SubElement(run, f"{self._w}t").text = self.conversion.token(mark)
        return run


def _properties(holder: Element) -> dict[str, str]:
    """The value of each child by its name. A font's is the one for Latin letters."""
    return {
        name_of(each): attribute(each, "ascii" if each.tag.endswith("}rFonts") else "val")
        for each in (() if holder is None else holder)
    }
