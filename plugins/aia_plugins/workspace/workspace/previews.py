"""What the user is shown before a call, and whether they are asked. The approval plugin does the asking."""

from __future__ import annotations

from typing import NamedTuple

from aia import Refused

from . import editing, rules, searching
from .changes import Change, readable_diff
from .folder import Workspace

_EDITS = "edits"


class Preview(NamedTuple):
    """The answer of a `tools.preview` service."""

    needs_approval: bool = False
    action: str = ""
    """It follows "Tobor wants to"."""
    details: str = ""
    """A diff or a command. It is shown even if nobody is asked."""
    always: str = ""
    """The rule that "always" would make. With none, that answer is not offered."""
    passed_by: tuple[str, ...] = ()
    """The rules that let it through."""


def read(workspace: Workspace, path: str, **_: object) -> Preview:
    return _looking(workspace, "read", path)


def search(workspace: Workspace, pattern: str, glob: str = "") -> Preview:
    return _looking(workspace, "search", searching.start_of(glob))


async def edit(workspace: Workspace, path: str, old: str, new: str) -> Preview:
    workspace.writable(path)
    reason = workspace.reason_to_ask(path)
    if reason and workspace.locate(path) not in workspace.seen:
        # Whether `old` is found would tell the model what the file holds.
        raise Refused(f"{path} {reason}, so it must be read before it is edited.")
    return _changing(workspace, await editing.planned_edit(workspace, path, old, new), reason)


async def write(workspace: Workspace, path: str, content: str) -> Preview:
    change = await editing.planned_write(workspace, path, content)
    return _changing(workspace, change, workspace.reason_to_ask(path))


def run(workspace: Workspace, command: str, **_: object) -> Preview:
    if workspace.is_copy:  # several robots are at work, and each call has its line already
        return Preview()
    allowed = workspace.sandboxed or rules.is_allowed(command, workspace.session.settings["workspace.allow"])
    shown = "$ " + command.replace("\r", "␍").replace("\n", "\n> ")
    return Preview(not allowed, "run", shown, rules.rule_to_offer(command), rules.rules_that_pass(command))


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
        return Preview(True, f"{action}, which {reason}", diff)
    return Preview(not workspace.sandboxed, action, diff, _EDITS, (_EDITS,))
