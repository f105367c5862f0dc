"""What the command does once its options are read: an action, one answer, a script or a chat."""

from __future__ import annotations

import asyncio
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aia.base.concurrency import resolve
from aia.base.errors import AiaError, describe
from aia.base.text import decode, shorten, split_lines
from aia.command.command_line import CommandLine
from aia.command.first_message import read_opening
from aia.command.interrupts import Interrupts
from aia.command.standard_input import read_standard_input
from aia.engine.session import Session
from aia.kit.services import Arguments
from aia.spec.input_services import is_exit
from aia.spec.messages import Line
from aia.terminal.console import Console
from aia.terminal.live import discard_keys


async def run(session: Session, console: Console, line: CommandLine) -> int:
    """Does what the command line asks, closes the session, and returns the exit status."""
    interrupts = Interrupts()
    asyncio.get_running_loop().set_exception_handler(partial(_warn_of_stray_failure, session))
    console.on_output_error = lambda: None if session.outlives_reader else interrupts.end(signal.SIGPIPE)
    status = 0
    with console.in_use():
        with interrupts.catching_signals():
            status = await carry_out(session, console, line, interrupts)
            await asyncio.sleep(0)  # a cancel that the last write caused lands here, not in the closing
        console.clear()
        with interrupts.catching_signals():
            await session.close()
    if interrupts.ended_by == signal.SIGINT and console.terminal:
        discard_keys(console.terminal)
    if console.output_error and not isinstance(console.output_error, BrokenPipeError):
        session.report(AiaError(f"Cannot write to standard output: {console.output_error.strerror}."))
        return 1
    if interrupts.ended_by and not console.output_error:
        return 128 + interrupts.ended_by
    return status or int(session.failed)


async def carry_out(
    session: Session,
    console: Console,
    line: CommandLine,
    interrupts: Interrupts | None,
    piped: bytes | None = None,
) -> int:
    """Runs the actions, or else talks. Returns their exit status. `piped` stands for standard input."""
    try:
        if line.actions:
            return await _act(session, line, piped)
        await _talk(session, console, interrupts, line.arguments, piped)
    except (Exception, SystemExit) as error:
        session.report(error)
    return session.last_turn.status if session.last_turn and not session.interactive else 0


def _warn_of_stray_failure(session: Session, loop: object, context: dict[str, Any]) -> None:
    """Warns of a callback that failed. The event loop's other complaints show only with `--debug`."""
    if "handle" in context and (error := context.get("exception")):
        session.warn_once(describe(error), error)
    elif session.settings["flags.debug"]:
        session.warn(context["message"], context.get("exception"))


async def _act(session: Session, line: CommandLine, piped: bytes | None) -> int:
    for warning in session.settings.check():
        session.warn(warning)
    last, last_value = line.actions[-1]
    if line.arguments and not last.arguments:
        if not last.metavar.startswith("["):
            raise AiaError(f"{last.flags[-1]} has no use for '{shorten(line.arguments[0])}'.")
        line.actions[-1] = (last, " ".join([last_value, *line.arguments]).strip())
    for action, value in line.actions:
        arguments: list[object] = [line.arguments] if action.arguments else []
        if action.takes_input:
            if piped is None and not (sys.stdin and sys.stdin.isatty()):
                piped = await read_standard_input(session)
            arguments.append(session.inputs.read(piped or b"", "Standard input"))
        result = await resolve(action.run(session, value, *arguments))
        if result and isinstance(result, int):
            return result
        if result:
            session.screen.write(result)
    return 0


async def _talk(
    session: Session,
    console: Console,
    interrupts: Interrupts | None,
    arguments: Sequence[str],
    piped: bytes | None,
) -> None:
    for source in session.services(Arguments):
        arguments = await source.rewrite(session, arguments)
    script = session.settings["script"]
    wants_chat = session.settings["flags.chat"]
    typing = piped is None and sys.stdin is not None and sys.stdin.isatty()
    session.interactive = console.can_ask and not script and (wants_chat or (typing and not arguments))
    opening = await read_opening(session, arguments)
    if piped is None and (script == "-" or not (typing or script)):
        piped = await read_standard_input(session)
    if piped and not script:
        opening = opening.with_piped(session.inputs.read(piped, "Standard input"))
    session.interactive = session.interactive and (wants_chat or opening.empty)
    lines = _script_lines(session, script, piped) if script else []
    await session.start()
    if session.interactive and interrupts:
        from aia.command.chat import chat

        await chat(session, console, interrupts, opening)
        session.failed = False  # a chat goes on after a failure, and so ends well
        return
    if not opening.empty:
        await opening.send(session)
    elif wants_chat and not script:
        raise AiaError("A chat needs a terminal; for lines from a pipe, use --script -.")
    elif not script and session.unfinished:
        async with session.working(reload=False):
            await session.go_on()
    elif not script:
        raise AiaError("There is nothing to send. Give a message, a prompt id, files or piped text.")
    for line in lines:
        await session.reporting(session.enter(line))


def _script_lines(session: Session, script: str, piped: bytes | None) -> list[Line]:
    text = decode(piped or b"", "The script") if script == "-" else session.inputs.text(Path(script))
    lines = []
    for line in filter(str.strip, split_lines(text)):
        if is_exit(session, line):
            break
        lines.append(Line(line.strip(), "stdin" if script == "-" else "script"))
    return lines
