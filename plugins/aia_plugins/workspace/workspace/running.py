"""The `run` tool: a shell command, in the sandbox or out of it."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from aia import AiaError, ToolResult, ToolUse, in_thread, shorten

from . import sandbox
from .briefing import unheard
from .folder import Workspace
from .house_rules import sendable
from .mounts import repository_around
from .process import Output, execute
from .record import made_by_chat, recording
from .shell import shell

SECONDS = 120
MOST_SECONDS = 3600
_HEAD_BYTES = 10_000
_TAIL_BYTES = 30_000
_LIVE_BYTES = 4000
_LAST_LINES = 4
_MOST_NAMED = 20
_HIDDEN = "[Hidden by the sandbox, so they read as empty: {}]"
_LINKED = "[Read-only, since they are hard-linked to files outside: {}]"
# Nobody is at a command's keyboard. An editor that ends at once leaves a prepared message as it is.
_UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "true"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
}
# Python trusts cached bytecode after an edit that keeps a file's size and falls in the same second.
_FRESH = {"PYTHONDONTWRITEBYTECODE": "1"}


class Result(NamedTuple):
    """How a command went."""

    passed: bool
    ending: str
    """A few words, such as `exit status 1`."""
    output: str
    """Its head and its tail."""
    notes: tuple[str, ...] = ()
    """What the sandbox kept from it."""

    @property
    def summary(self) -> str:
        """Its ending, and then its last lines, where a test run has its count."""
        lines = (line.rstrip().rpartition("\r")[2] for line in self.output[-_LIVE_BYTES:].split("\n"))
        return "\n".join([self.ending, *[line for line in lines if line][-_LAST_LINES:]])


async def run(workspace: Workspace, use: ToolUse, command: str, timeout: float = SECONDS) -> ToolResult:
    if not 0 < timeout <= MOST_SECONDS:
        raise AiaError(f"The timeout is in seconds, from 1 to {MOST_SECONDS}.")
    result = await run_command(workspace, command, timeout)
    notes = "".join(f"{note}\n" for note in unheard(workspace, use, result.notes))
    text = f"[{result.ending}]\n{notes}{result.output}"
    return ToolResult(text, failed=not result.passed, summary=result.summary)


async def run_command(
    workspace: Workspace, command: str, seconds: float, own: Collection[str] = ()
) -> Result:
    """`own` names files that AIA has just written, which the sandbox need not hide."""
    async with recording(workspace) as walk:
        if not workspace.sandboxed:
            return await _watched(workspace, [], command, seconds)
        made = {*own, *await made_by_chat(workspace)}
        sandboxes = sandbox.sandboxes_of(workspace.session)
        enclosure = await in_thread(sandbox.enclosure, sandboxes, workspace, walk, made)
        result = await _watched(workspace, enclosure.start, command, seconds)
    return result._replace(notes=_notes(workspace, enclosure, f"{command}\n{result.output}"))


def _notes(workspace: Workspace, enclosure: sandbox.Enclosure, said: str) -> tuple[str, ...]:
    """What is hidden outside the repository is named only once a command or its output speaks of it."""
    top = repository_around(workspace.root) or workspace.root
    inside = []
    outside = []
    for path in enclosure.hidden:
        if top in path.parents:
            inside.append(os.path.relpath(path, workspace.root))
        elif f"{path.parent.name}/{path.name}" in said:
            outside.append(str(path))
    if len(inside) > _MOST_NAMED:
        inside.sort(key=lambda name: name not in said)
    notes = [_HIDDEN.format(_named(names)) for names in (inside, outside) if names]
    if enclosure.linked and re.search("(?i)read-only file system|resource busy", said):
        notes.append(_LINKED.format(_named(enclosure.linked)))
    return tuple(sendable(workspace, note) for note in notes)


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


async def _watched(workspace: Workspace, start: Sequence[str], command: str, seconds: float) -> Result:
    session = workspace.session
    inherited = sandbox.environment() if start else os.environ
    environment = {**inherited, **_UNATTENDED, **_FRESH, "PWD": str(workspace.root)}
    environment.pop("CDPATH", None)  # `cd tests` must lead where the rules take it to
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with session.screen.activity(f"$ {shorten(session.secrets.redact(command), 60)}") as activity:

        def show(data: bytes) -> None:
            activity.write(_plain(decoder.decode(data[-_LIVE_BYTES:])))

        output = Output(_HEAD_BYTES, _TAIL_BYTES, session.inputs.limit, show)
        arguments = [*start, shell(), "-c", "--", command]
        ending = await execute(arguments, environment, workspace.folder, output, seconds)
    if ending == "time":
        words = f"stopped at its time limit of {seconds:g} s"
    elif ending == "flood":
        words = f"stopped after {output.size / 2**20:.0f} MB of output"
    else:
        words = f"exit status {ending}" if ending >= 0 else f"ended by signal {-ending}"
    return Result(ending == 0, words, _plain(output.text))


def _plain(text: str) -> str:
    """Without the codes for colour and the cursor, which some programs print even to a pipe."""
    return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)
