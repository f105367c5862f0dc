"""Files, pipes and command output, each within the limit on one input."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aia.base.concurrency import in_thread
from aia.base.documents import Document, parse_document
from aia.base.errors import AiaError
from aia.base.text import decode, shorten
from aia.spec.extensions import Guard, Reader
from aia.spec.messages import Attachment, Material
from aia.spec.services import CommandRunner, Loader

if TYPE_CHECKING:
    from aia.engine.session import Session

_SIGNATURES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"%PDF-": "application/pdf",
}


class Inputs:
    """`session.inputs`. Every failure is an `AiaError` that names the input."""

    __public__ = "limit check_size check_read data text document read material load command"

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def limit(self) -> int:
        """The most bytes that one input may have."""
        return int(self._session.settings["limits.input_mb"] * 1024 * 1024)

    def check_size(self, size: int, name: str) -> None:
        """Refuses an input that is past the limit."""
        if size > self.limit:
            megabytes = self._session.settings["limits.input_mb"]
            raise AiaError(
                f"{name} is larger than {megabytes:g} MB. The setting limits.input_mb raises this."
            )

    def check_read(self, path: Path) -> None:
        """Raises if a guard refuses it."""
        for guard in self._session.registry.all(Guard):
            if guard.before_read:
                guard.before_read(self._session, path)

    def data(self, path: Path) -> bytes:
        """A file's content, once the guards have allowed it."""
        path = (self._session.own_folder or Path()) / path
        self.check_read(path)
        try:
            with path.open("rb") as file:
                data = file.read(self.limit + 1)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise AiaError(f"Cannot read {shorten(str(path), 200)}: {cause}.") from None
        self.check_size(len(data), str(path))
        return data

    def text(self, path: Path) -> str:
        """A text file, whichever system saved it."""
        return decode(self.data(path), str(path))

    def document(self, path: Path) -> Document:
        """A Markdown file with its front matter."""
        return parse_document(decode(self.data(path), str(path), self._session.warn_once), path)

    def read(self, data: bytes, name: str) -> Material:
        """The text and attachments in a file's content, from the reader for its kind if there is one."""
        for reader in self._session.registry.all(Reader):
            if name.lower().endswith(reader.suffixes):
                content = reader.read(self._session, data, name)
                if content is not None:
                    return Material(content) if isinstance(content, str) else content
        return as_material(data, name, self._session.warn_once)

    def material(self, path: Path) -> Material:
        """A file to go with a message: its text under its name, or an attachment."""
        name = os.fsencode(path).decode(errors="replace")
        content = self.read(self.data(path), name)
        return Material(f"File: {name}\n{content.text}".rstrip("\n"), content.attachments)

    def loader(self, name: str) -> Loader | None:
        return next(
            (each for each in self._session.services(Loader) if each.claims(self._session, name)), None
        )

    async def load(self, name: str) -> Material:
        """As `material`, for anything that the user may name: a file, or with a plugin a folder or a URL."""
        if loader := self.loader(name):
            return await loader.load(self._session, name)
        return await in_thread(self.material, Path(name))

    async def command(
        self,
        command: str | Sequence[str],
        *,
        input: str = "",
        env: Mapping[str, str] | None = None,
        ok: Container[int] = (0,),
        cwd: Path | None = None,
    ) -> str:
        """The output of a shell line or an argument list. Nothing that it starts outlives a failure.

        An exit status that is not in `ok` is a failure.
        """
        cwd = cwd or self._session.own_folder
        if runner := self._session.service(CommandRunner):
            return await runner.output(self._session, command, input=input, env=env, ok=ok, cwd=cwd)
        raise AiaError("Commands cannot be run: the plugin that runs them is not loaded.")


def joined(parts: Sequence[Material]) -> Material:
    text = "\n\n".join(part.text for part in parts if part.text and not part.text.isspace())
    return Material(text, tuple(attachment for part in parts for attachment in part.attachments))


def as_material(data: bytes, name: str, warn: Callable[[str], object] | None = None) -> Material:
    """An attachment if the bytes are an image or a PDF, and otherwise their text, as from `decode`."""
    webp = data[:4] == b"RIFF" and data[8:12] == b"WEBP"
    kinds = (kind for signature, kind in _SIGNATURES.items() if data.startswith(signature))
    media_type = "image/webp" if webp else next(kinds, None)
    if media_type:
        return Material("", (Attachment(os.path.basename(name), media_type, data),))
    return Material(decode(data, name, warn))
