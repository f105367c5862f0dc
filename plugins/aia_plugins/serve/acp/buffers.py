"""The workspace's reads and edits, through the editor, whose buffers may hold what is not saved yet."""

from __future__ import annotations

from codecs import BOM_UTF8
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
        self._saved_for_it: dict[Path, str] = {}
        """Edits that the editor did not save. It takes such a buffer for unsaved, and will not reload it."""

    async def read(self, path: Path) -> str | None:
        """Any failure but a missing file stops the call, since the disk's text may be out of date."""
        editor = self._editor
        if not (self._can_read and editor.holds(path)):
            return None
        try:
            reply = await editor.connection.read_text_file(editor.session_id, editor.name_of(path))
        except RequestError as error:
            if error.code == _NOT_FOUND or not path.exists():
                return None
            raise _failure("read", path, error) from None
        return None if reply.content == self._saved_for_it.get(path) else reply.content

    async def write(self, path: Path, text: str) -> bool:
        editor = self._editor
        if not (self._can_write and editor.holds(path)):
            return False
        if not path.exists() and await self.read(path):
            raise AiaError(
                f"The editor holds text for {path} that was never saved. The user must save it first."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        before = _on_disk(path)
        try:
            await editor.connection.write_text_file(editor.session_id, editor.name_of(path), text)
        except RequestError as error:
            raise _failure("write", path, error) from None
        await self._finish_saving(path, text, before)
        return True

    async def _finish_saving(self, path: Path, text: str, before: bytes | None) -> None:
        """Commands and /undo need the edit on the disk, in the file's own form. Some editors do less."""
        self._saved_for_it.pop(path, None)
        wanted = _in_form_of(before or b"", text)
        now = _on_disk(path)
        if now == wanted:
            return
        if now == text.encode():
            path.write_bytes(wanted)
        elif now == before and await self.read(path) == text and _on_disk(path) == before:
            path.write_bytes(wanted)
            self._saved_for_it[path] = text


def _on_disk(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _in_form_of(old: bytes, text: str) -> bytes:
    """With the line ends and the byte order mark that an editor leaves out of a buffer."""
    data = text.encode()
    if b"\r" not in data and 0 < old.count(b"\r\n") == old.count(b"\n"):
        data = data.replace(b"\n", b"\r\n")
    return BOM_UTF8 + data.removeprefix(BOM_UTF8) if old.startswith(BOM_UTF8) else data


def _failure(verb: str, path: Path, error: RequestError) -> AiaError:
    details = f" ({error.data})" if error.data else ""
    return AiaError(f"The editor did not {verb} {path}: {error}{details}")
