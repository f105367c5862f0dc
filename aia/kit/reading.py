"""Files as text, whatever their kind."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from aia.base.concurrency import in_thread
from aia.base.errors import AiaError
from aia.base.version import VERSION
from aia.kit.files import list_files
from aia.kit.text import counted
from aia.spec.extensions import Reader, Service
from aia.spec.options import Setting

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.messages import Attachment

_BATCH_SECONDS = 0.02


class PdfText(Protocol):
    """Gets the text out of a PDF."""

    def text(self, session: Session, pdf: Attachment) -> str:
        """Each page comes under a line such as `[Page 2]`. It blocks, and raises if there is no text."""


def document_suffixes(session: Session) -> tuple[str, ...]:
    """The kinds of file, other than plain text, that `text_of` can read."""
    suffixes = [suffix for reader in session.registry.all(Reader) for suffix in reader.suffixes]
    return (*suffixes, ".pdf") if session.service(PdfText) else tuple(suffixes)


def reader_versions(session: Session) -> dict[str, str]:
    """For each of `document_suffixes`, a word that changes when such a file may read differently.

    It follows the reader's plugin, that plugin's settings, and the installed libraries.
    """
    import hashlib
    import sysconfig

    libraries = Path(sysconfig.get_path("purelib"))
    installed = libraries.stat().st_mtime_ns if libraries.exists() else 0
    pdfs = session.service(PdfText)
    versions: dict[str, str] = {}
    for plugin in session.registry.plugins:
        suffixes = [suffix for each in plugin.adds if isinstance(each, Reader) for suffix in each.suffixes]
        suffixes += [".pdf" for each in plugin.adds if isinstance(each, Service) and pdfs in each]
        if suffixes:
            source = plugin.source
            code = [text for _, text in sorted({**source.files, **source.shared_files}.items())]
            settings = [session.settings.get(each.key) for each in plugin.adds if isinstance(each, Setting)]
            facts = (VERSION, installed, plugin.name, source.release, code, settings)
            version = hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]
            versions |= {suffix: versions.get(suffix, "") + version for suffix in suffixes}
    return versions


def markdown_of_html(html: str, address: str = "") -> str:
    """A page's content as Markdown, with links that start from `address`. A large one takes seconds."""
    from aia.kit.html_markdown import to_markdown

    return to_markdown(html, address)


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


async def texts_of(session: Session, folder: Path, names: Sequence[str]) -> str:
    """The text of files, folders and globs, with each file under its name. Paths start at `folder`.

    A file that is named must be readable. The user is told what a folder or a glob leaves out.
    """
    files: dict[str, bool] = {}  # and whether each is named itself
    for name in names:
        is_glob = any(sign in name for sign in "*?[") and not os.path.lexists(folder / name)
        if is_glob or os.path.isdir(folder / name):
            files |= {each: False for each in await _listed(session, folder, name) if each not in files}
        else:
            files[name] = True
    parts = []
    size = 0
    unread = iter(files)
    while batch := await in_thread(_next_texts, session, folder, unread):
        for name, text in batch.items():
            if isinstance(text, AiaError):
                if files[name]:
                    raise text
                session.warn(f"Left out: {text}")
                continue
            size += len(text.encode())
            _check_total(session, size)
            parts.append(f"File: {os.fsencode(name).decode(errors='replace')}\n" + text.removesuffix("\n"))
    if not parts:
        raise AiaError("None of those files is text.")
    return "\n\n".join(parts)


def _next_texts(session: Session, folder: Path, names: Iterator[str]) -> dict[str, str | AiaError]:
    """The texts, or errors, of as many files as a moment allows. A thread for each would double the time."""
    texts: dict[str, str | AiaError] = {}
    deadline = time.monotonic() + _BATCH_SECONDS
    for name in names:
        try:
            texts[name] = text_of(session, folder / name, name)
        except AiaError as error:
            texts[name] = error
        if time.monotonic() > deadline:
            break
    return texts


async def _listed(session: Session, folder: Path, name: str) -> list[str]:
    is_folder = os.path.isdir(folder / name)
    start = name if is_folder else ""
    pattern = "**" if is_folder else name
    listing = await in_thread(
        partial(list_files, folder / start, pattern, documents=document_suffixes(session))
    )
    if not listing.files:
        missing = f"{name} holds no file to send." if is_folder else f"No file matches {name}."
        raise AiaError(f"{missing} {listing.notice}".strip())
    session.notice(f"{name}: {counted(len(listing.files), 'file')}. {listing.notice}".strip())
    return [os.path.join(start, each).removeprefix("./") for each in listing.files]


def _check_total(session: Session, size: int) -> None:
    try:
        session.inputs.check_size(size, "The text of these files")
    except AiaError as error:
        raise AiaError(f"{error} To search files instead of sending them whole, use --docs PATH.") from None
