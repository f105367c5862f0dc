"""The zip archive of XML parts that an Office, OpenDocument or EPUB file is."""

from __future__ import annotations

import posixpath
import re
import zipfile
from io import BytesIO
from typing import IO, Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

Element: TypeAlias = Any

OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # which is also how Office wraps an encrypted file
ENCRYPTED = "it is encrypted. Save a copy with no password"
_MOST_UNPACKED_MB = 200
_MOST_ELEMENTS = 2_000_000  # anydoc's own limit, which it would reach much later
_MEDIA = ("word/media/", "ppt/media/", "xl/media/", "Pictures/")
_MANIFEST = "META-INF/manifest.xml"
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)


class Link(NamedTuple):
    """A relationship from one part to another."""

    kind: str
    """The last word of its type, such as `header` or `chart`."""
    part: str


class Package:
    """An archive of a sane size. The trees that `edit` gives are written back by `saved`."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(BytesIO(data))
        self._edited: dict[str, Element] = {}
        members = self._archive.infolist()
        self.names = {member.filename for member in members}
        if sum(member.file_size for member in members) > _MOST_UNPACKED_MB << 20:
            raise ValueError(f"it unpacks to more than {_MOST_UNPACKED_MB} MB")
        if any(member.flag_bits & 1 for member in members) or b":encryption-data" in self.read(_MANIFEST):
            raise ValueError(ENCRYPTED)

    def read(self, part: str) -> bytes:
        return self._archive.read(part) if part in self.names else b""

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(part)

    def tree(self, part: str) -> Element:
        """The root of a part, or an empty element if there is no such part."""
        xml = self.read(part) if part in self.names else b"<none/>"
        if xml.count(b"</") + xml.count(b"/>") > _MOST_ELEMENTS:
            raise ValueError(f"a part of it has more than {_MOST_ELEMENTS:,} XML elements")
        return etree.fromstring(xml, _PARSER)

    def edit(self, part: str) -> Element:
        if part not in self._edited:
            self._edited[part] = self.tree(part)
        return self._edited[part]

    def links(self, part: str) -> dict[str, Link]:
        """The parts that a part refers to, by the id that it uses for each."""
        folder, name = posixpath.split(part)
        links = {}
        for each in self.tree(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join(folder, unquote(each.get("Target", ""))))
            links[each.get("Id")] = Link(each.get("Type", "").rpartition("/")[2], target.lstrip("/"))
        return links

    def linked(self, part: str, *kinds: str) -> list[str]:
        return [link.part for link in self.links(part).values() if link.kind in kinds]

    def first_linked(self, part: str, kind: str) -> str:
        return next(iter(self.linked(part, kind)), "")

    def main_part(self) -> str:
        part = self.first_linked("", "officeDocument")
        if part not in self.names:
            raise ValueError("it is broken (its main part is missing)")
        return part

    def saved(self) -> bytes:
        """The archive with the edits. Pictures and other media are left out, since nothing reads them."""
        file = BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for part in sorted(self.names):
                if part in self._edited:
                    archive.writestr(part, etree.tostring(self._edited[part], encoding="utf-8"))
                elif not part.startswith(_MEDIA):
                    archive.writestr(part, self.read(part))
        return file.getvalue()


def name_of(element: Element) -> str:
    """Its tag without the namespace, which differs between Office's strict and usual formats."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str, default: str = "") -> str:
    """An attribute in any namespace, of an element that may be `None`."""
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return default


def link_id(element: Element) -> str:
    """The id of the relationship through which an element refers to a part."""
    return next((value for key, value in element.items() if key.endswith("relationships}id")), "")


def shift_of(position: str) -> str:
    """For OpenDocument's position of text, such as `super 58%`, `-33% 58%` or `0% 100%`."""
    if position.startswith(("sub", "-")):
        return "subscript"
    return "superscript" if re.match(r"super|[\d.]*[1-9]", position) else ""


def words_in(element: Element) -> str:
    """The text of Office's paragraphs under an element, on one line."""
    paragraphs = list(element.iter("{*}p")) or [element]
    texts = ("".join(each.text or "" for each in paragraph.iter("{*}t")) for paragraph in paragraphs)
    return " ".join(" ".join(texts).split())
