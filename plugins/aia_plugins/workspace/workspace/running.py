"""The `run` tool: a shell command, in the sandbox or out of it."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from aia import AiaError, in_thread, shorten

from . import sandbox
from .folder import Workspace
from .process import Output, execute
from .record import recording
from .survey import Survey

SECONDS = 120
MOST_SECONDS = 3600
_HEAD_BYTES = 10_000
_TAIL_BYTES = 30_000
_LIVE_BYTES = 4000
_QUIET = {"PAGER": "cat", "GIT_PAGER": "cat", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
# Python trusts cached bytecode after an edit that keeps a file's size and falls in the same second.
_FRESH = {"PYTHONDONTWRITEBYTECODE": "1"}


class Result(NamedTuple):
    """How a command went."""

    passed: bool
    ending: str
    """A few words, such as `exit status 1`."""
    output: str
    """Its head and its tail."""


async def run(workspace: Workspace, command: str, timeout: float = SECONDS) -> str:
    if not 0 < timeout <= MOST_SECONDS:
        raise AiaError(f"The timeout is in seconds, from 1 to {MOST_SECONDS}.")
    result = await run_command(workspace, command, timeout)
    return f"[{result.ending}]\n{result.output}"


async def run_command(workspace: Workspace, command: str, seconds: float) -> Result:
    async with recording(workspace):
        if not workspace.sandboxed:
            return await _watched(workspace, [], command, seconds)
        survey = workspace.original or await in_thread(Survey, workspace.root)
        return await _sandboxed(workspace, survey, command, seconds)


async def _sandboxed(workspace: Workspace, survey: Survey, command: str, seconds: float) -> Result:
    start = await in_thread(sandbox.command_line, workspace, survey, workspace.mounted)
    return await _watched(workspace, start, command, seconds)


async def _watched(workspace: Workspace, start: Sequence[str], command: str, seconds: float) -> Result:
    session = workspace.session
    environment = {**(sandbox.environment() if start else os.environ), **_QUIET, **_FRESH}
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with session.screen.activity(f"$ {shorten(session.secrets.redact(command), 60)}") as activity:

        def show(data: bytes) -> None:
            activity.write(_plain(decoder.decode(data[-_LIVE_BYTES:])))

        output = Output(_HEAD_BYTES, _TAIL_BYTES, session.inputs.limit, show)
        arguments = [*start, "/bin/sh", "-c", command]
        ending = await execute(arguments, environment, workspace.folder, output, seconds)
    if ending == "time":
        words = f"stopped at its time limit of {seconds:g} s"
    elif ending == "flood":
        words = f"stopped after {output.size / 2**20:.0f} MB of output"
    else:
        words = f"exit status {ending}" if ending >= 0 else f"ended by signal {-ending}"
    return Result(ending == 0, words, _plain(output.text))


def _plain(text: str) -> str:
    """Without the codes for colour, which some programs print even to a pipe."""
    return re.sub(r"\x1b\[[\d;]*[mK]", "", text)
