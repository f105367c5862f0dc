"""The workspace's reads and edits, through the editor, whose buffers may hold what is not saved yet."""

from __future__ import annotations

from pathlib import Path

from acp import RequestError, schema

from aia import AiaError

from .editor import Editor

_NOT_FOUND = RequestError.resource_not_found().code


class Buffers:
    def __init__(self, editor: Editor, offer: schema.FileSystemCapabilities | None) -> None:
        self._editor = editor
        self._can_read = bool(offer and offer.read_text_file)
        # To write a buffer that cannot be read would replace its unsaved text.
        self._can_write = self._can_read and bool(offer and offer.write_text_file)

    async def read(self, path: Path) -> str | None:
        """Any failure but a missing file stops the call, since the disk's text may be out of date."""
        editor = self._editor
        if not (self._can_read and editor.holds(path)):
            return None
        try:
            return (await editor.connection.read_text_file(editor.session_id, editor.name_of(path))).content
        except RequestError as error:
            if error.code == _NOT_FOUND or not path.exists():
                return None
            raise _failure("read", path, error) from None

    async def write(self, path: Path, text: str) -> bool:
        editor = self._editor
        if not (self._can_write and editor.holds(path)):
            return False
        if not path.exists() and await self.read(path):
            raise AiaError(
                f"The editor holds text for {path} that was never saved. The user must save it first."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        had_crlf = path.exists() and _has_only_crlf(path.read_bytes())
        try:
            await editor.connection.write_text_file(editor.session_id, editor.name_of(path), text)
        except RequestError as error:
            raise _failure("write", path, error) from None
        # An editor hands out plain newlines, and not every one puts the file's own back when it saves.
        if had_crlf and "\r" not in text and path.read_bytes() == text.encode():
            path.write_bytes(text.encode().replace(b"\n", b"\r\n"))
        return True


def _has_only_crlf(data: bytes) -> bool:
    return 0 < data.count(b"\r\n") == data.count(b"\n")


def _failure(verb: str, path: Path, error: RequestError) -> AiaError:
    details = f" ({error.data})" if error.data else ""
    return AiaError(f"The editor did not {verb} {path}: {error}{details}")
