"""Files as text, whatever their kind."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from aia.base.errors import AiaError
from aia.spec.extensions import Reader

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.messages import Attachment


class PdfText(Protocol):
    """Gets the text out of a PDF."""

    def text(self, session: Session, pdf: Attachment) -> str:
        """Each page comes under a line such as `[Page 2]`. It blocks, and raises if there is no text."""


def document_suffixes(session: Session) -> tuple[str, ...]:
    """The kinds of file, other than plain text, that `text_of` can read."""
    suffixes = [suffix for reader in session.registry.all(Reader) for suffix in reader.suffixes]
    return (*suffixes, ".pdf") if session.service(PdfText) else tuple(suffixes)


def text_of(session: Session, path: Path, name: str) -> str:
    """The text of a plain file, a document or a PDF. It blocks, and its errors call the file `name`."""
    name = os.fsencode(name).decode(errors="replace")
    content = session.inputs.read(session.inputs.data(path), name)
    if content.text or not content.attachments:
        return content.text
    file = content.attachments[0]._replace(name=name)
    pdfs = session.service(PdfText)
    if not (pdfs and file.media_type == "application/pdf"):
        raise AiaError(f"{name} is {file.media_type}, not text. Use /attach for it.")
    return pdfs.text(session, file)
