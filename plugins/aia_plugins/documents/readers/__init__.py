"""Documents, workbooks, mail and notebooks as text, and a PDF's text for a model that takes no PDFs."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

import aia
from aia import (
    AiaError,
    Attachment,
    Guard,
    PdfText,
    Reader,
    Request,
    Service,
    Session,
    Sheet,
    Workbooks,
    hookimpl,
)

_SCRIPTS = Path(__file__).with_name("formats")
_FORMATS = {
    "word": (".docx", ".docm", ".doc", ".odt", ".rtf", ".epub"),
    "slides": (".pptx", ".pptm"),
    "mail": (".eml",),
    "notebook": (".ipynb",),
}


def read(kind: str, session: Session, data: bytes, name: str, function: str = "text") -> str | None:
    if _is_only_named_so(data, name):
        return None
    return aia.isolated(session, _SCRIPTS / f"{kind}.py", function, data, name)


def _is_only_named_so(data: bytes, name: str) -> bool:
    """Many programs export HTML, XML or plain text under Office's old suffixes. That is read as text."""
    if not name.lower().endswith((".xls", ".doc", ".rtf")) or b"{\\rtf" in data[:16]:
        return False
    return data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" not in data


def ask_for_another_form(session: Session, data: bytes, name: str) -> None:
    """Or else a folder would count such a file as binary, and not name it."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # other programs keep text under these suffixes
        raise AiaError(f"Cannot read {name}. Save a .msg file as .eml, and a .ppt file as .pptx.")


class Books:
    suffixes: tuple[str, ...] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def sheets(self, session: Session, data: bytes, name: str, also: str = "") -> list[Sheet] | None:
        found = read("cells", session, data, name, also or "plain")
        return None if found is None else [Sheet(**fields) for fields in json.loads(found)]


class Pdfs:
    def text(self, session: Session, pdf: Attachment) -> str:
        return aia.isolated(session, _SCRIPTS / "pdf.py", "text", pdf.data, pdf.name)


async def pdfs_as_text(session: Session, request: Request) -> Request | None:
    files = (file for message in request.messages for file in message.attachments)
    if not any(file.media_type == "application/pdf" for file in files):
        return None
    from .pdf_fallback import with_text

    return await with_text(session, request, Pdfs())


@hookimpl
def aia_readers() -> list[Reader]:
    readers = [Reader(suffixes, partial(read, kind)) for kind, suffixes in _FORMATS.items()]
    readers.append(Reader(Books.suffixes, partial(read, "workbook")))
    return [*readers, Reader((".msg", ".ppt"), ask_for_another_form)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(PdfText, Pdfs()), Service(Workbooks, Books())]


@hookimpl(tryfirst=True)  # before the guards that judge what the request holds
def aia_guards() -> list[Guard]:
    return [Guard(before_request=pdfs_as_text)]
