"""The interactive chat."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Awaitable
from contextlib import nullcontext, suppress
from functools import partial

from aia.base.concurrency import in_thread
from aia.base.text import shorten
from aia.command.first_message import FirstMessage
from aia.command.interrupts import Interrupts
from aia.engine.lines import is_message
from aia.engine.requests import prepared_provider
from aia.engine.session import Session
from aia.spec.events import ChatOpened
from aia.spec.provider import Request
from aia.spec.turn_events import MessageAdded, RoundStarted, TurnEvent
from aia.terminal.console import Console


async def chat(session: Session, console: Console, interrupts: Interrupts, opening: FirstMessage) -> None:
    async def handle(work: Awaitable[None]) -> None:
        finished = await interrupts.run(session.reporting(work))
        console.clear()
        if not finished:
            session.notice("Cancelled.")
            for entry in console.keyboard.forget_typed():
                input_line.remember(entry.line)
                session.notice(f"Not sent, but ↑ brings it back: {shorten(entry.shown)}")
        console.rule()
        console.clear()  # what was typed ahead moves to the input line

    def steer(event: TurnEvent) -> None:
        """Gives the messages that wait to a robot that works with tools. A directive goes on waiting."""
        if event.origin.turn and _reads_inbox_next(event):
            for entry in console.keyboard.take_entered(partial(is_message, session)):
                input_line.remember(entry.line)
                session.steer(entry.line)
                session.show(f"> {entry.shown}")

    await session.check_crew()
    console.clear()
    console.chatting = True
    console.mode.hold_keys(signals=True)
    try:
        await session.emit(ChatOpened())
        session.show("Entering interactive chat mode...")
        console.rule("═")
        interrupts.exit_on_idle_interrupt = False
        with console.early_prompt() if opening.empty else nullcontext():
            from aia.terminal.input_line import InputLine

            input_line = InputLine(session, console.keyboard, interrupts.run)
        session.subscribe(steer)
        session.background(_get_ready(session))
        if not opening.empty:
            console.keyboard.listen()
            await handle(opening.send(session))
        while line := await input_line.read():
            await handle(session.enter(line))
    finally:
        interrupts.exit_on_idle_interrupt = True
        console.keyboard.stop_listening()
        console.mode.restore()
    session.show("Chat session ended.")


def _reads_inbox_next(event: TurnEvent) -> bool:
    if isinstance(event, MessageAdded):
        return event.message.aside == "summary"
    return isinstance(event, RoundStarted) and event.number > 0


async def _get_ready(session: Session) -> None:
    """Loads what the first answer needs, while the user types."""
    await asyncio.sleep(0.01)  # the input line is drawn first
    for name in dict.fromkeys(member.model for member in session.crew):
        with suppress(Exception):  # the first request will name the trouble
            model = session.route(name)
            provider = await prepared_provider(session, Request(model, ()))
            if provider.warm_up:
                session.background(_quietly(provider.warm_up(session, model)))
    await in_thread(importlib.import_module, "aia.terminal.markdown")


async def _quietly(work: Awaitable[None]) -> None:
    with suppress(Exception):
        await work
