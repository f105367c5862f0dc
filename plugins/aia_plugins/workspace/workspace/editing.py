"""The tools that change a file: `edit` and `write`. Neither overwrites what the model has not seen."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from aia import AiaError

from . import record, textfiles, unread
from .changes import Change, Version
from .folder import Workspace
from .text import TextFile


async def planned_edit(
    workspace: Workspace, path: str, old: str, new: str, replace_all: bool = False
) -> Change:
    """It needs no reading first, since it replaces only the text that it names."""
    file = workspace.writable(path)
    before = await _as_last_seen(workspace, file)
    data = TextFile(before.data, workspace.name_of(file)).edited(old, new, replace_all)
    return Change(file, before, before._replace(data=data))


async def planned_write(workspace: Workspace, path: str, content: str) -> Change:
    file = workspace.writable(path)
    if not os.path.lexists(file):
        return Change(file, None, Version(content.encode(), _new_file_mode()))
    name = workspace.name_of(file)
    before = await _as_last_seen(workspace, file)
    if before.data and file not in workspace.seen and not workspace.is_copy:
        raise AiaError(f"{name} may hold text that you have not seen. Read it first, or use edit.")
    text = TextFile(before.data, name)
    if not workspace.is_copy and (line := unread.first(workspace, file, text.readable.split("\n"))):
        raise AiaError(f"You have not seen all of {name}, such as line {line}. Read the rest, or use edit.")
    return Change(file, before, before._replace(data=text.rewritten(content)))


async def edit(workspace: Workspace, path: str, old: str, new: str, replace_all: bool = False) -> str:
    await _watch(workspace, path)
    return await _make(workspace, await planned_edit(workspace, path, old, new, replace_all))


async def write(workspace: Workspace, path: str, content: str) -> str:
    await _watch(workspace, path)
    return await _make(workspace, await planned_write(workspace, path, content))


async def look_again(workspace: Workspace) -> None:
    """Ends an edit once the plugins have had their turn. What a formatter did counts as part of it."""
    written = workspace.just_written
    workspace.just_written = None
    await record.settle(workspace)
    if written and written in workspace.seen:
        with suppress(AiaError):  # it is gone, and the next call will say so
            workspace.seen[written] = hash(await textfiles.read(workspace, written))


async def _watch(workspace: Workspace, path: str) -> None:
    """It comes before the plan, so that nothing slow stands between reading the file and writing it."""
    file = workspace.writable(path)
    await record.watch(workspace, [file, *(folder for folder in file.parents if not os.path.lexists(folder))])


async def _make(workspace: Workspace, change: Change) -> str:
    assert change.after
    name = workspace.name_of(change.path)
    if change.after == change.before:
        return f"{name} is already so."
    unsaved = textfiles.unsaved(workspace, change.path, change.before.data) if change.before else None
    if unsaved is not None:  # first, since a cancel may come while the editor saves
        record.note_unsaved(workspace, change.path, unsaved)
    note = await textfiles.write(workspace, change.path, change.after)
    if unsaved is not None:
        note = f"It built on the user's unsaved text, which has replaced what was on the disk. {note}"
    workspace.just_written = change.path
    if change.path in workspace.seen or not (change.before and change.before.data):
        workspace.seen[change.path] = hash(change.after.data)
    return f"{'Changed' if change.before else 'Created'} {name}. {note}".strip()


async def _as_last_seen(workspace: Workspace, file: Path) -> Version:
    data = await textfiles.read(workspace, file)
    name = workspace.name_of(file)
    if workspace.seen.get(file, hash(data)) != hash(data):
        raise AiaError(f"{name} has changed since it was read. Read it again, and then make your change.")
    mode = file.stat().st_mode
    if not mode & stat.S_IWUSR:
        raise AiaError(f"{name} is read-only.")
    return Version(data, mode)


@cache
def _new_file_mode() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return stat.S_IFREG | 0o666 & ~mask
