"""What a program gets in place of a terminal: answers whole or as they are written, and a log."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aia.concurrency import stop
from aia.errors import AiaError, Incomplete
from aia.inputs import joined
from aia.messages import Material
from aia.modes import take_turn
from aia.robot import Schema
from aia.screen import AnswerStream, Screen, Style
from aia.structured import checked
from aia.text import printable
from aia.turn import Turn

if TYPE_CHECKING:
    from aia.session import Session

Files = Iterable[str | Path]


async def answered_turn(
    session: Session,
    text: str,
    files: Files,
    mode: str | None,
    schema: Schema | None,
    open_answer: Callable[[str], AnswerStream],
) -> Turn:
    """One turn with the text as it stands. Its failure is raised, where a chat would only report it."""
    async with session.working():
        await session.start()
        await session.check_crew()
        paths = [files] if isinstance(files, str | Path) else files
        contents = [session.inputs.material(Path(os.path.expanduser(path))) for path in paths]
        message = joined([Material(text), *contents])
        if not message.text:
            raise AiaError("There is nothing to send.")
        turn = Turn(session, message.text, session.attachments + message.attachments, text)
        turn.schema, turn.open_answer = schema, open_answer
        await take_turn(turn, mode)
    if turn.error:
        raise Incomplete(turn.error, turn.text) if turn.text else AiaError(turn.error)
    return turn


def data_of(turn: Turn, schema: Schema) -> Any:
    """Checked once more, since nothing has checked a mode's own `reply`."""
    whole = [answer for answer in turn.answers if not answer.error]
    try:
        return checked(whole[-1].text, schema)
    except ValueError as error:
        raise AiaError(f"The answer does not fit the schema: {error}") from None


class LoggingScreen(Screen):
    """Sends all but answers to the logger `aia`, which by Python's default prints warnings and errors."""

    def say(self, text: str, style: Style = "plain") -> None:
        level = {"warning": logging.WARNING, "error": logging.ERROR}.get(style, logging.INFO)
        logging.getLogger("aia").log(level, "%s", printable(text))


class QueuedAnswers(AnswerStream):
    """Takes one answer after another, and puts blank lines between them."""

    def __init__(self, running: set[asyncio.Task[Any]]) -> None:
        """The work is in `running` until it ends, so that its owner can stop what a reader left behind."""
        self._running = running
        self._queue: asyncio.Queue[str | None] = asyncio.Queue()
        self._gap = self._label = ""
        self._begun = False

    def open(self, label: str) -> QueuedAnswers:
        self.pause()
        self._label = f"{label}\n" if label else ""
        return self

    def write(self, text: str) -> None:
        self._queue.put_nowait(self._gap + self._label + text)
        self._gap = self._label = ""
        self._begun = True

    def pause(self) -> None:
        self._gap = "\n\n" if self._begun else ""

    async def during(self, work: Callable[[], Coroutine[Any, Any, object]]) -> AsyncIterator[str]:
        """The text that the work writes. Closing the iterator cancels the work."""
        task = asyncio.create_task(work())
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        task.add_done_callback(lambda _: self._queue.put_nowait(None))
        try:
            while (text := await self._queue.get()) is not None:
                yield text
            task.result()
        finally:
            await stop([task])
