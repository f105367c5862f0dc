"""What the command does once its options are read: an action, one answer, a script or a chat."""

from __future__ import annotations

import asyncio
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aia.arguments import read_opening, read_standard_input
from aia.concurrency import resolve
from aia.errors import AiaError, describe
from aia.interrupts import Interrupts
from aia.lines import is_exit
from aia.messages import Line
from aia.options import Action
from aia.session import Session
from aia.terminal.console import Console
from aia.text import decode, split_lines


async def run(
    session: Session, console: Console, actions: Sequence[tuple[Action, str]], arguments: Sequence[str]
) -> int:
    """The exit status."""
    interrupts = Interrupts()
    asyncio.get_running_loop().set_exception_handler(partial(_warn_of_stray_failure, session))
    console.on_output_error = lambda: interrupts.end(signal.SIGPIPE)
    with console.in_use():
        with interrupts.noting_the_end():
            await session.reporting(
                _act(session, actions) if actions else _talk(session, console, interrupts, arguments)
            )
            await asyncio.sleep(0)  # a cancel that the last write caused lands here, not in the closing
        console.clear()
        with interrupts.noting_the_end():
            await session.close()
    if console.output_error and not isinstance(console.output_error, BrokenPipeError):
        session.report(AiaError(f"Cannot write to standard output: {console.output_error.strerror}."))
        return 1
    if interrupts.ended_by and not console.output_error:
        return 128 + interrupts.ended_by
    return int(session.failed)


def _warn_of_stray_failure(session: Session, loop: object, context: dict[str, Any]) -> None:
    """A callback failed, with nobody to raise to. The loop's other complaints are for developers."""
    if "handle" in context and (error := context.get("exception")):
        session.warn_once(describe(error), error)
    elif session.settings["flags.debug"]:
        session.warn(context["message"], context.get("exception"))


async def _act(session: Session, actions: Sequence[tuple[Action, str]]) -> None:
    for warning in session.settings.check():
        session.warn(warning)
    for action, value in actions:
        if text := await resolve(action.run(session, value)):
            session.screen.write(text)


async def _talk(session: Session, console: Console, interrupts: Interrupts, arguments: Sequence[str]) -> None:
    script, wants_chat = session.settings["script"], session.settings["flags.chat"]
    typing = sys.stdin is not None and sys.stdin.isatty()
    session.interactive = console.can_ask and not script and (wants_chat or (typing and not arguments))
    opening = await read_opening(session, arguments, piped=not typing and not script)
    session.interactive = session.interactive and (wants_chat or opening.empty)
    lines = await _read_script(session, script) if script else []
    await session.start()
    if session.interactive:
        from aia.chat import chat

        await chat(session, console, interrupts, opening)
        session.failed = False  # a chat goes on after a failure, and so ends well
    elif script:
        if not opening.empty:
            await opening.send(session)
        for line in lines:
            await session.reporting(session.enter(line))
    elif opening.empty:
        cause = "A chat needs a terminal; for lines from a pipe, use --script -." if wants_chat else ""
        raise AiaError(cause or "There is nothing to send. Give a message, a prompt id, files or piped text.")
    else:
        await opening.send(session)


async def _read_script(session: Session, script: str) -> list[Line]:
    piped = script == "-"
    text = (
        decode(await read_standard_input(session), "The script")
        if piped
        else session.inputs.text(Path(script))
    )
    lines = []
    for line in filter(str.strip, split_lines(text)):
        if is_exit(line):
            break
        lines.append(Line(line.strip(), "stdin" if piped else "script"))
    return lines
