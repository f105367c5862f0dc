"""What a program gets in place of a terminal: answers as they are written, and a log."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from typing import Any

from aia.screen import AnswerStream, Screen, Style
from aia.text import printable


class LoggingScreen(Screen):
    """Sends all but answers to the logger `aia`, which by Python's default prints warnings and errors."""

    def say(self, text: str, style: Style = "plain") -> None:
        level = {"warning": logging.WARNING, "error": logging.ERROR}.get(style, logging.INFO)
        logging.getLogger("aia").log(level, "%s", printable(text))


class QueuedAnswers(AnswerStream):
    """Takes one answer after another, and puts blank lines between them."""

    def __init__(self, running: set[asyncio.Task[Any]] | None = None) -> None:
        """The work is in `running` until it ends, so that its owner can stop what a reader left behind."""
        self._running = set() if running is None else running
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


async def stop(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancels the tasks, and waits until they have cleaned up."""
    for task in tasks:
        if not task.cancelling():
            task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
