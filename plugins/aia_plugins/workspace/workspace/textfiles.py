"""How `read`, `edit` and `write` reach a file: through a plugin's `TextFiles`, or else on the disk."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from aia import AiaError, Session, TextFiles, did_you_mean, in_thread, shorten

from .changes import Version, put
from .folder import Workspace
from .text import TextFile
from .walk import Walk


async def read(workspace: Workspace, path: Path) -> bytes:
    data = await in_thread(on_disk, workspace, path)
    # What is not UTF-8 would come back with its bytes replaced, and an edit would then save that.
    for stand_in in _stand_ins(workspace) if _as_text(data) is not None else ():
        if (text := await stand_in.read(workspace.session, path)) is not None:
            return text.encode()
    return data


def unsaved(workspace: Workspace, path: Path, held: bytes) -> bytes | None:
    """What `read` has given, as saving it would put it on the disk. `None` if the disk has that text."""
    if not _stand_ins(workspace):
        return None
    saved = on_disk(workspace, path)
    if not _differs(held, saved):
        return None
    return TextFile(saved, workspace.name_of(path)).rewritten(_bare(held).decode())


async def with_unsaved_text(session: Session, paths: Collection[Path]) -> set[Path]:
    """Those of the files for which a stand-in holds other text than the disk."""
    found = set()
    for stand_in in session.services(TextFiles):
        for path in paths:
            with suppress(AiaError, OSError):
                text = await stand_in.read(session, path)
                if text is not None and _differs(text.encode(), path.read_bytes()):
                    found.add(path)
    return found


def _differs(held: bytes, saved: bytes) -> bool:
    return _bare(held) != _bare(saved) and _as_text(saved) is not None


def _bare(data: bytes) -> bytes:
    """As editors hand out a text."""
    return data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


async def write(workspace: Workspace, path: Path, version: Version) -> str:
    """Returns what the model should know of how it went, if anything."""
    for stand_in in _stand_ins(workspace):
        if (text := _as_text(version.data)) is not None and await stand_in.write(
            workspace.session, path, text
        ):
            return ""
    if not path.exists() or path.stat().st_nlink == 1:
        put(path, version)
    elif workspace.name_of(path) in (await in_thread(Walk, workspace.folder)).linked_outside:
        put(path, version)
        return "It had a hard link outside the workspace, which keeps the old text."
    else:
        _overwrite(path, version.data)
        return "Its other hard links have the change too."
    return ""


def _stand_ins(workspace: Workspace) -> list[TextFiles]:
    return [] if workspace.is_copy else workspace.session.services(TextFiles)


def _as_text(data: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        return None if b"\0" in data or data.startswith(b"%PDF-") else data.decode()
    return None


def on_disk(workspace: Workspace, path: Path) -> bytes:
    name = workspace.name_of(path)
    if not os.path.lexists(path):
        others = os.listdir(path.parent) if os.access(f"{path.parent}/", os.R_OK) else []
        raise AiaError(f"There is no {shorten(name, 200)}.{did_you_mean(path.name, others)}")
    if not path.is_file():  # reading a pipe might never end
        raise AiaError(f"{name} is not a plain file.")
    workspace.session.inputs.check_size(path.stat().st_size, name)
    return workspace.session.inputs.data(path)


def _overwrite(path: Path, data: bytes) -> None:
    """Writes into the file itself. What is added goes first, so that a full disk leaves the old text."""
    try:
        with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
            size = file.seek(0, os.SEEK_END)
            try:
                file.write(data[size:])
                file.flush()
            except OSError:
                os.truncate(path, size)
                raise
            file.seek(0)
            file.write(data[:size])
            file.truncate(len(data))
    except OSError as error:
        raise AiaError(f"Cannot write {path}: {error.strerror}.") from None
