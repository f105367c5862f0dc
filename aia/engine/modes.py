"""Who handles a message: an armed mode, a mode that claims it, or the crew."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable
from typing import TYPE_CHECKING, NamedTuple

from aia.base.concurrency import resolve
from aia.base.errors import AiaError, Refused, describe, did_you_mean, place_of
from aia.base.text import tagged
from aia.engine import structured
from aia.engine.answer import Answer
from aia.engine.turn import Turn, running_turn
from aia.spec.events import TurnEnded, TurnStarted
from aia.spec.extensions import Mode
from aia.spec.messages import Message
from aia.spec.services import Printer
from aia.spec.turn_events import MessageAdded

if TYPE_CHECKING:
    from aia.engine.session import Session

_RESTATE = "Give the outcome of that work as the answer."


class Armed(NamedTuple):
    """The mode for the next message. It is kept by name, so that a reload takes effect."""

    name: str
    args: str


async def checked_for_arming(session: Session, mode: Mode, args: str) -> str:
    """The line that announces the mode. Raises for arguments that it does not take."""
    line = await resolve(mode.arm(session, args)) if mode.arm else None
    return line or f"{_title(mode)} mode enabled for next prompt."


def named_mode(session: Session, words: str) -> tuple[Mode, str]:
    """The mode and its arguments in a text such as `vote 5`."""
    name, _, args = words.strip().removeprefix("/").partition(" ")
    modes = session.registry.modes.values()
    for mode in modes:
        if name.lower() in (mode.name, *mode.aliases) and mode.is_named:
            return mode, args.strip()
    names = sorted(mode.name for mode in modes if mode.listed)
    raise AiaError(f"Unknown mode '{name}'.{did_you_mean(name, names) or ' The modes: ' + ', '.join(names)}")


async def take_printed_turn(turn: Turn, mode: Mode | str | None) -> Turn:
    """As `take_turn`, but a plugin may print the result in place of the answers, as for `--json`."""
    printers = [printer for printer in turn.session.services(Printer) if printer.active(turn.session)]
    turn.printer = max(printers, key=lambda printer: printer.priority, default=None)
    await take_turn(turn, mode)
    return turn


async def take_turn(turn: Turn, mode: Mode | str | None) -> None:
    """Gets the message answered. A failure is reported and noted on the turn; only a cancel is raised."""
    session = turn.session
    started = time.perf_counter()
    turn.asked = _asked_for(session, mode)
    outer = running_turn.set(turn)
    session.open_turns[turn.id] = turn
    try:
        await session.emit(TurnStarted(turn), stoppable=True)
        session.publish(MessageAdded(turn.origin, _as_asked(turn)))
        await _answer(turn)
    except (asyncio.CancelledError, KeyboardInterrupt) as error:
        turn.cancelled = True
        turn.error = describe(error)
        raise
    except (Exception, SystemExit) as error:
        turn.fail(error)
    finally:
        running_turn.reset(outer)
        turn.seconds = time.perf_counter() - started
        await _finish(turn)


def _as_asked(turn: Turn) -> Message:
    """The question with the mode that it is meant for, so that it can be asked again after a kill."""
    words = turn.session.settings["mode"]
    if not (turn.asked or words):
        return turn.question
    mode, args = turn.asked or named_mode(turn.session, words)
    return turn.question._replace(mode=f"{mode.name} {args}".strip(), written=turn.written)


async def _finish(turn: Turn) -> None:
    session = turn.session
    turn.end()
    del session.open_turns[turn.id]
    session.transcript += turn.messages
    session.last_turn = turn
    try:
        if turn.printer:
            turn.printer.print(turn)
    finally:
        await session.emit(TurnEnded(turn))
    if turn.messages and not turn.cancelled:
        session.attachments = ()
        session.waiting_text = ()


def _asked_for(session: Session, mode: Mode | str | None) -> tuple[Mode, str] | None:
    """The mode that is given, or else the armed one, which is then used up."""
    if mode is None and session.armed:
        mode = " ".join(session.armed)
        session.armed = None
    if isinstance(mode, str):
        return named_mode(session, mode)
    return (mode, "") if mode else None


async def _answer(turn: Turn) -> None:
    tried = set()
    async for mode, args in _candidates(turn):
        if mode.name not in tried:
            tried.add(mode.name)
            if await _run(turn, mode, args):
                await _fit_to_schema(turn)
                _note_if_all_failed(turn, turn.answers)
                return
    earlier = len(turn.answers)
    if len(turn.seated) > 1:
        await turn.answer_all(turn.seated)
    else:
        await turn.answer(turn.chief)
    _note_if_all_failed(turn, turn.answers[earlier:])


def _note_if_all_failed(turn: Turn, answers: list[Answer]) -> None:
    if answers and all(answer.error for answer in answers):
        turn.error = answers[-1].error
        turn.failure = answers[-1].failure


async def _fit_to_schema(turn: Turn) -> None:
    """Text that a mode put together is held to no schema, so the chief restates it as data."""
    if turn.schema is None or turn.error:
        return
    try:
        for answer in turn.outcome:
            json.loads(answer.text)  # `checked` alone would accept a code fence around it
            structured.checker(turn.session).checked(answer.text, turn.schema)
    except ValueError:
        work = "\n\n".join(f"{answer.label}\n{answer.text}".strip() for answer in turn.outcome)
        brief = "\n\n".join([turn.prompt, tagged("work_done", work), _RESTATE])
        await turn.answer(turn.chief.but(tools=()), brief, final=True)


async def _candidates(turn: Turn) -> AsyncIterator[tuple[Mode, str]]:
    if turn.asked:
        yield turn.asked
    session = turn.session
    ranked = [(mode.priority, mode, None) for mode in session.registry.claiming_modes]
    standing = [(0, *named_mode(session, words))] if (words := session.settings["mode"]) else []
    for _, mode, args in sorted([*standing, *ranked], key=lambda entry: -entry[0]):
        if args:  # bad ones are an error, as they are when typed
            await checked_for_arming(session, mode, args)
        if args is not None or await _claims(turn, mode):
            yield mode, args or ""


async def _claims(turn: Turn, mode: Mode) -> bool:
    try:
        return bool(mode.claims and await resolve(mode.claims(turn)))
    except Refused:
        raise
    except Exception as error:
        turn.session.warn_once(f"{_title(mode)} could not judge the message: {describe(error)}")
        return False


async def _run(turn: Turn, mode: Mode, args: str) -> bool:
    """Whether the mode answered."""
    turn.args = args
    turn.mode = mode.name
    earlier = len(turn.answers)
    changes = turn.session.changes_made
    try:
        work = mode.run(turn)
        if not isinstance(work, Awaitable):
            raise AiaError(f"its function must be written with `async def` {place_of(mode.run)}")
        await work
        if turn.answers[earlier:]:
            return True
    except Refused:
        raise
    except (Exception, SystemExit) as error:
        # An answer that has begun is not given twice, and a tool that changed something must not run again.
        begun = any(answer.messages and not answer.heading for answer in turn.answers)
        if begun or turn.session.changes_made > changes:
            turn.fail(error, f"{_title(mode)} failed: ")
            return True
        # Sections are only parts of an answer. They stay, and whoever answers now goes on from them.
        turn.answers[:] = [answer for answer in turn.answers if answer.messages]
        reason = describe(error).rstrip(".")
        turn.session.warn(f"{_title(mode)} failed: {reason}. Falling back to normal mode.", error)
    turn.args = ""
    turn.mode = ""
    return False


def _title(mode: Mode) -> str:
    return mode.title or mode.name.capitalize()
