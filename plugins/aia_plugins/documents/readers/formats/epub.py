"""An EPUB book: a pass over its pages for what anydoc would lose, and then anydoc."""

from __future__ import annotations

import re
from contextlib import suppress

from lxml import etree

from . import marks
from .conversion import Conversion, Look
from .package import Element, Package, name_of

_PAGES = (".xhtml", ".html", ".htm")
_SHIFTED_CLASS = r"\.([\w-]+)\s*\{[^{}]*vertical-align\s*:\s*(super|sub)"


def text(data: bytes) -> str:
    package = Package(data)
    locked = package.tree("META-INF/encryption.xml").iter("{*}CipherReference")
    if any(each.get("URI", "").endswith(_PAGES) for each in locked):  # fonts often are, and that is no matter
        raise ValueError("it is locked by its seller (DRM)")
    sheets = (package.read(part).decode("latin-1") for part in package.names if part.endswith(".css"))
    shifts = dict(re.findall(_SHIFTED_CLASS, "\n".join(sheets)))
    conversion = Conversion()
    for part in sorted(package.names):
        if part.endswith(_PAGES):
            with suppress(etree.XMLSyntaxError):  # anydoc forgives more
                _mend(package.edit(part), shifts, conversion)
    return conversion.markdown(package.saved(), "epub")


def _mend(page: Element, shifts: dict[str, str], conversion: Conversion) -> None:
    for element in list(page.iter("{*}sup", "{*}sub", "{*}span", "{*}a", "{*}img")):
        kind = name_of(element)
        by_class = (shifts[name] for name in element.get("class", "").split() if name in shifts)
        shift = {"sup": "super", "sub": "sub"}.get(kind) or next(by_class, "")
        if kind == "img":
            element.tag = element.tag.removesuffix("img") + "span"
            element.text = conversion.token(marks.picture(element.get("alt", "")))
        elif shift:
            for inner in element.iter():
                if inner.text and isinstance(inner.tag, str):
                    inner.text = conversion.span(inner.text, Look(f"{shift}script"))
