"""What the user is shown before a call, and whether they are asked. The approval plugin does the asking."""

from __future__ import annotations

from functools import partial

from aia import AiaError, FileEdit, Preview, Refused, in_thread

from . import editing, rules, searching
from .changes import Change, Version, readable_diff
from .folder import Workspace
from .text import TextFile

_EDITS = "edits"


def read(workspace: Workspace, path: str, **_: object) -> Preview:
    return _looking(workspace, "read", path)


def search(workspace: Workspace, pattern: str = "", glob: str = "") -> Preview:
    return _looking(workspace, "search", searching.start_of(glob))


async def edit(workspace: Workspace, path: str, old: str, new: str, replace_all: bool = False) -> Preview:
    workspace.writable(path)
    reason = workspace.reason_to_ask(path)
    if reason and workspace.locate(path) not in workspace.seen:
        # Whether `old` is found would tell the model what the file holds.
        raise Refused(f"{path} {reason}, so it must be read before it is edited.")
    change = await editing.planned_edit(workspace, path, old, new, replace_all)
    return await in_thread(_changing, workspace, change, reason)


async def write(workspace: Workspace, path: str, content: str) -> Preview:
    change = await editing.planned_write(workspace, path, content)
    return await in_thread(_changing, workspace, change, workspace.reason_to_ask(path))


def run(workspace: Workspace, command: str, **_: object) -> Preview:
    if workspace.is_copy:  # several robots are at work, and each call has its line already
        return Preview()
    shown = "$ " + command.replace("\r", "␍").replace("\n", "\n> ")
    if workspace.sandboxed:
        return Preview(False, "run", shown)
    ruling = rules.judge(workspace, command)
    remember = partial(rules.granted(workspace).update, ruling.offer)
    return Preview(not ruling.allowed, "run", shown, " and ".join(map(str, ruling.offer)), remember=remember)


def _looking(workspace: Workspace, verb: str, path: str) -> Preview:
    if reason := workspace.reason_to_ask(path):
        return Preview(True, f"{verb} {workspace.name_of(workspace.locate(path))}, which {reason}")
    return Preview()


def _changing(workspace: Workspace, change: Change, reason: str) -> Preview:
    action = f"{'change' if change.before else 'create'} {workspace.name_of(change.path)}"
    diff = "" if workspace.is_copy else readable_diff([change], workspace.folder)
    # A command in the sandbox can read ignored files anyway.
    if change.path.name.casefold() == ".gitignore" and not workspace.sandboxed:
        reason = reason or "decides what is read unasked"
    if reason:
        return Preview(True, f"{action}, which {reason}", diff, edit=_file_edit(change))
    return Preview(not workspace.sandboxed, action, diff, _EDITS, (_EDITS,), edit=_file_edit(change))


def _file_edit(change: Change) -> FileEdit:
    assert change.after
    return FileEdit(change.path, change.before and _text(change.before), _text(change.after))


def _text(version: Version) -> str:
    try:
        return TextFile(version.data, "").readable
    except AiaError:  # a model can write a NUL
        return version.data.decode(errors="replace")
