"""The tools that change a file: `edit` and `write`."""

from __future__ import annotations

import os
import stat
from functools import cache
from pathlib import Path

from aia import AiaError

from .changes import Change, Version, missing_folders, put
from .folder import Workspace
from .journal import journal_of
from .reading import file_content
from .text import TextFile


def planned_edit(workspace: Workspace, path: str, old: str, new: str) -> Change:
    file = workspace.writable(path)
    before = _as_last_seen(workspace, file)
    data = TextFile(before.data, workspace.name_of(file)).edited(old, new)
    return Change(file, before, before._replace(data=data))


def planned_write(workspace: Workspace, path: str, content: str) -> Change:
    file = workspace.writable(path)
    if not os.path.lexists(file):
        workspace.seen[file] = hash(None)  # one that appears before the user's yes is not overwritten
        return Change(file, None, Version(content.encode(), _new_file_mode()), missing_folders(file))
    before = _as_last_seen(workspace, file)
    data = TextFile(before.data, workspace.name_of(file)).rewritten(content)
    return Change(file, before, before._replace(data=data))


async def edit(workspace: Workspace, path: str, old: str, new: str) -> str:
    return _make(workspace, planned_edit(workspace, path, old, new))


async def write(workspace: Workspace, path: str, content: str) -> str:
    return _make(workspace, planned_write(workspace, path, content))


def _make(workspace: Workspace, change: Change) -> str:
    """It never waits, so that a cancel cannot come between the change and its record."""
    assert change.after
    name = workspace.name_of(change.path)
    if change.after == change.before:
        return f"{name} is already so."
    put(change.path, change.after)
    workspace.seen[change.path] = hash(change.after.data)
    if not workspace.is_copy:
        journal_of(workspace.session).record([change])
    return f"Changed {name}." if change.before else f"Created {name}."


def _as_last_seen(workspace: Workspace, file: Path) -> Version:
    data = file_content(workspace, file)
    name = workspace.name_of(file)
    if workspace.seen.setdefault(file, hash(data)) != hash(data):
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
