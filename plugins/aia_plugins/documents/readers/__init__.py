"""Word, Excel, PowerPoint and notebooks as text, and a PDF's text for a model that takes no PDFs."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

import aia
from aia import Attachment, Guard, PdfText, Reader, Request, Service, Session, Sheet, Workbooks, hookimpl

_SCRIPTS = Path(__file__).with_name("formats")
_FORMATS = {
    "word": (".docx", ".docm"),
    "powerpoint": (".pptx", ".pptm"),
    "notebook": (".ipynb",),
}


def read(kind: str, session: Session, data: bytes, name: str) -> str:
    return aia.isolated(session, _SCRIPTS / "old.py", kind, data, name)


class Books:
    suffixes: tuple[str, ...] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def text(self, session: Session, data: bytes, name: str) -> str | None:
        return self._read("text", session, data, name)

    def sheets(self, session: Session, data: bytes, name: str) -> list[Sheet] | None:
        found = self._read("cells", session, data, name)
        return None if found is None else [Sheet(*fields) for fields in json.loads(found)]

    def _read(self, function: str, session: Session, data: bytes, name: str) -> str | None:
        """Many programs export HTML, XML or tab-separated text as `.xls`. That is no workbook."""
        is_text = data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" not in data
        if is_text and name.lower().endswith(".xls"):
            return None
        return aia.isolated(session, _SCRIPTS / "workbook.py", function, data, name)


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
    return [*readers, Reader(Books.suffixes, Books().text)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(PdfText, Pdfs()), Service(Workbooks, Books())]


@hookimpl(tryfirst=True)  # before the guards that judge what the request holds
def aia_guards() -> list[Guard]:
    return [Guard(before_request=pdfs_as_text)]
