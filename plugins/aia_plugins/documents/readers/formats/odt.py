"""OpenDocument's `.odt`: a pass over its XML for what anydoc would lose, and then anydoc."""

from __future__ import annotations

from . import marks
from .conversion import Conversion, Look
from .open_styles import Styles
from .package import Element, Package, attribute, name_of

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SPACES = ("{*}s", "{*}tab", "{*}line-break")


def text(data: bytes) -> str:
    package = Package(data)
    content, common = package.edit("content.xml"), package.tree("styles.xml")
    conversion = Conversion()
    _Pass(conversion, package, content, Styles([common, content])).run()
    _Pass(conversion, package, common, Styles([common])).run()
    paragraphs = common.iterfind("{*}master-styles//{*}p")
    margins = [conversion.resolved(_words(paragraph)) for paragraph in paragraphs]
    return conversion.markdown(package.saved(), "odt") + marks.margins(margins)


class _Pass:
    def __init__(self, conversion: Conversion, package: Package, root: Element, styles: Styles) -> None:
        self._conversion = conversion
        self._package = package
        self._root = root
        self._styles = styles
        self._changes = {attribute(each, "id"): each for each in root.iter("{*}changed-region")}
        self._inserting = False

    def run(self) -> None:
        for body in self._root.iterchildren("{*}body", "{*}master-styles"):
            self._mend(body, Look())

    def _mend(self, element: Element, around: Look) -> None:
        kind = name_of(element)
        if kind in ("tracked-changes", "math"):
            return
        if mark := self._mark(element, kind):
            element.clear(keep_tail=True)
            element.tag = f"{_TEXT}span" if self._is_inline(element) else f"{_TEXT}p"
            element.text = self._conversion.token(mark)
            return
        if kind in ("change-start", "change-end"):
            change: Element = self._changes.get(attribute(element, "change-id"), element)
            self._inserting = kind == "change-start" and change.find("{*}insertion") is not None
        look = self._styles.look(element, around)
        if kind == "section" and attribute(element, "display") == "none":
            look = look._replace(state="hidden")
        element.text = self._span(element.text, look)
        for child in element:
            self._mend(child, look)
            child.tail = self._span(child.tail, look)

    def _span(self, words: str | None, look: Look) -> str | None:
        look = look._replace(state="inserted") if self._inserting else look
        return words and self._conversion.span(words, look)

    def _mark(self, element: Element, kind: str) -> str:
        """What stands in the element's place, or '' to leave it."""
        if kind == "annotation":
            return " " + marks.comment(element.findtext("{*}creator", ""), _paragraphs(element)) + " "
        if kind == "ruby":
            return marks.with_reading(*map(_words, element))
        if kind == "change":
            deleted = _paragraphs(self._changes.get(attribute(element, "change-id"), element))
            return deleted and f"[deleted: {deleted}]"
        if kind == "fieldmark" and attribute(element, "type").endswith("CHECKBOX"):
            return marks.checkbox(any(attribute(each, "value") == "true" for each in element))
        if kind == "frame" and element.find("{*}text-box") is None:
            if (embedded := element.find("{*}object")) is not None:
                return self._object(attribute(embedded, "href").removeprefix("./").rstrip("/"))
            return marks.picture(element.findtext("{*}title") or element.findtext("{*}desc", ""))
        return ""

    def _object(self, folder: str) -> str:
        """A chart's data. anydoc reads a formula."""
        root = self._package.tree(f"{folder}/content.xml")
        if not folder or name_of(root) == "math":
            return ""
        if root.find(".//{*}chart") is None:
            return "[Embedded object]"
        titles = "; ".join(map(_paragraphs, root.iter("{*}title")))
        rows = (map(_paragraphs, row) for row in root.iter("{*}table-row"))
        return f"[Chart{titles and ': '}{titles}]\n{marks.as_csv(rows)}\n"

    @staticmethod
    def _is_inline(element: Element) -> bool:
        return next(element.iterancestors("{*}p", "{*}h"), None) is not None


def _paragraphs(element: Element) -> str:
    return " ".join(map(_words, element.iter("{*}p", "{*}h"))).strip()


def _words(paragraph: Element) -> str:
    for space in paragraph.iter(*_SPACES):
        space.text = " "
    return "".join(paragraph.itertext())
