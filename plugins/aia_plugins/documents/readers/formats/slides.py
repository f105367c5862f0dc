"""PowerPoint's `.pptx`: a pass over its XML for what anydoc would lose, and then anydoc."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lxml import etree

from . import drawings, marks
from .conversion import Conversion
from .package import ENCRYPTED, OLD_OFFICE, Element, Package, attribute, link_id, name_of, words_in
from .slide_order import put_in_order

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_TRUE = ("1", "true")


def text(data: bytes) -> str:
    if data.startswith(OLD_OFFICE):
        raise ValueError(f"{ENCRYPTED}, and not in Office's old format")
    package = Package(data)
    main = package.main_part()
    links = package.links(main)
    deck = _Deck(package, main)
    for number, slide in enumerate(package.tree(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        deck.mend_slide(links[link_id(slide)].part, number)
    backdrops = (words for texts in deck.backdrops.values() for words in texts)
    return deck.conversion.markdown(package.saved(), "pptx") + marks.margins(backdrops)


class _Deck:
    def __init__(self, package: Package, main: str) -> None:
        self.conversion = Conversion()
        self.backdrops: dict[str, list[str]] = {}
        self._package = package
        self._template = cache(package.tree)  # many slides share a layout and a master
        self._p = package.tree(main).tag.removesuffix("presentation")
        lists = map(package.tree, package.linked(main, "commentAuthors", "authors"))
        self._authors = {each.get("id"): each.get("name", "") for authors in lists for each in authors}

    def mend_slide(self, part: str, number: int) -> None:
        slide = self._package.edit(part)
        shapes = slide.find("{*}cSld/{*}spTree")
        if shapes is None:
            raise ValueError(f"it is broken (slide {number} is missing)")
        layout = self._package.first_linked(part, "slideLayout")
        master = layout and self._package.first_linked(layout, "slideMaster")
        put_in_order(shapes, [self._template(each) for each in (layout, master) if each])
        self._mend_text(shapes)
        for shape in list(shapes.iter("{*}pic", "{*}graphicFrame")):
            if mark := self._mark(part, shape):
                shape.getparent().replace(shape, self._shape(mark))
        drawings.mend_diagrams(self._package, part, self.conversion)
        self._note_backdrop(part, slide)
        for placeholder in shapes.iter("{*}ph"):
            if placeholder.get("type") in ("ftr", "dt"):  # anydoc would drop a footer and a date
                placeholder.set("type", "hdr")
        is_hidden = slide.get("show", "1") not in _TRUE
        shapes.insert(0, self._shape(f"[Slide {number}]" + ("\n[Hidden slide]" if is_hidden else "")))
        shapes.extend(map(self._shape, self._comments(part)))
        for notes in self._package.linked(part, "notesSlide"):
            self._mend_notes(self._package.edit(notes))

    def _mark(self, part: str, shape: Element) -> str:
        """For a picture, a chart or another program's object. It is '' for what anydoc reads."""
        if name_of(shape) == "pic":
            return marks.picture(drawings.description(shape))
        for embedded in shape.iter("{*}oleObj"):
            return marks.embedded(attribute(embedded, "progId"))
        for chart in shape.iter("{*}chart"):
            if link := self._package.links(part).get(link_id(chart)):
                return drawings.chart(self._package, link.part)
        return ""

    def _note_backdrop(self, part: str, root: Element) -> None:
        """The fixed words that a slide shows from its layout and its master, such as `Confidential`."""
        if root.get("showMasterSp", "1") not in _TRUE or name_of(root) == "sldMaster":
            return
        behind = self._package.first_linked(part, "slideLayout" if name_of(root) == "sld" else "slideMaster")
        if behind and behind not in self.backdrops:
            tree = self._template(behind)
            fixed = (shape for shape in tree.iter("{*}sp") if shape.find(".//{*}ph") is None)
            self.backdrops[behind] = [words_in(shape) for shape in fixed if shape.find(".//{*}r") is not None]
            self._note_backdrop(behind, tree)

    def _mend_text(self, root: Element) -> None:
        for shape in root.iter("{*}sp", "{*}graphicFrame"):
            holders = [shape, *shape.iterancestors("{*}grpSp")]
            is_hidden = any(attribute(each.find("*/{*}cNvPr"), "hidden") in _TRUE for each in holders)
            for text in shape.iterfind(".//{*}r/{*}t"):
                if "/math" not in text.tag:
                    drawings.mend_run(self.conversion, text, "hidden" if is_hidden else "")

    def _mend_notes(self, notes: Element) -> None:
        self._mend_text(notes)
        for shape in notes.iter("{*}sp"):
            is_body = attribute(shape.find(".//{*}ph"), "type", "body") == "body"
            if is_body and (first := next((t for t in shape.iter("{*}t") if t.text), None)) is not None:
                first.text = f"Notes: {first.text}"
                return

    def _comments(self, slide: str) -> Iterator[str]:
        for part in self._package.linked(slide, "comments"):
            for each in self._package.tree(part).iter("{*}cm", "{*}reply"):
                body = each.find("{*}txBody")
                words = each.findtext("{*}text", "") if body is None else words_in(body)
                yield marks.comment(self._authors.get(each.get("authorId"), ""), words)

    def _shape(self, mark: str) -> Element:
        shape = etree.Element(f"{self._p}sp")
        paragraph = etree.SubElement(etree.SubElement(shape, f"{self._p}txBody"), f"{_A}p")
        etree.SubElement(etree.SubElement(paragraph, f"{_A}pPr"), f"{_A}buNone")
        etree.SubElement(etree.SubElement(paragraph, f"{_A}r"), f"{_A}t").text = self.conversion.token(mark)
        return shape
