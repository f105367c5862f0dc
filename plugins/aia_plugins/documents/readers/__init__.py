"""Word, Excel, PowerPoint and notebooks as text, and a PDF's text for a model that takes no PDFs."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import aia
from aia import Attachment, Guard, PdfText, Reader, Request, Service, Session, hookimpl

_FORMATS = {
    "word": (".docx", ".docm"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".ods"),
    "powerpoint": (".pptx", ".pptm"),
    "notebook": (".ipynb",),
}


def read(kind: str, session: Session, data: bytes, name: str) -> str:
    return aia.isolated(session, Path(__file__).with_name("formats.py"), kind, data, name)


def read_xls(session: Session, data: bytes, name: str) -> str | None:
    """Many programs export HTML, XML or tab-separated text under this suffix. That is read as text."""
    is_text = data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" not in data
    return None if is_text else read("excel", session, data, name)


class Pdfs:
    def text(self, session: Session, pdf: Attachment) -> str:
        return read("pdf", session, pdf.data, pdf.name)


async def pdfs_as_text(session: Session, request: Request) -> Request | None:
    files = (file for message in request.messages for file in message.attachments)
    if not any(file.media_type == "application/pdf" for file in files):
        return None
    from .pdf_fallback import with_text

    return await with_text(session, request, Pdfs())


@hookimpl
def aia_readers() -> list[Reader]:
    readers = [Reader(suffixes, partial(read, kind)) for kind, suffixes in _FORMATS.items()]
    return [*readers, Reader((".xls",), read_xls)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(PdfText, Pdfs())]


@hookimpl(tryfirst=True)  # before the guards that judge what the request holds
def aia_guards() -> list[Guard]:
    return [Guard(before_request=pdfs_as_text)]
