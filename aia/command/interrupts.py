"""What signals stop: Ctrl+C the work in hand, and a hang-up or a kill the whole run."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Awaitable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but a `KeyboardInterrupt` ends only the task that it hit, such as one robot's."""
    with asyncio.Runner() as runner:
        main = runner.get_loop().create_task(work)
        while not main.done():
            with suppress(KeyboardInterrupt):
                runner.get_loop().run_until_complete(main)
        return main.result()


class Interrupts:
    """The command's signal handlers."""

    def __init__(self) -> None:
        self.ended_by = 0
        """The signal that ended the run, if one did."""
        self._loop = asyncio.get_running_loop()
        self._main = asyncio.current_task()
        self._work: asyncio.Task[bool] | None = None
        self._unanswered = False
        self.exit_on_idle_interrupt = True
        """Whether Ctrl+C ends the run when no work is in hand."""
        # The loop's own handlers would never run while a plugin blocks it.
        signal.signal(signal.SIGINT, self._on_signal)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                self._loop.add_signal_handler(number, self.end, number)

    async def run(self, work: Awaitable[Any]) -> bool:
        """Runs work that Ctrl+C stops without ending the run. Returns whether it finished."""

        async def guarded() -> bool:
            try:
                await work
            except KeyboardInterrupt:  # it would stop the loop if it left the task
                return False
            return True

        self._work = asyncio.create_task(guarded())
        try:
            finished = await self._work
        except asyncio.CancelledError:
            finished = False
        finally:
            self._work = None
        if self.ended_by:  # even if the work swallowed its cancel
            raise asyncio.CancelledError
        return finished

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Catches the cancel that a signal causes in the block, and leaves its number in `ended_by`."""
        try:
            yield
        except (asyncio.CancelledError, KeyboardInterrupt):
            self.ended_by = self.ended_by or signal.SIGINT

    def end(self, number: int) -> None:
        if self._main and not self.ended_by:
            self.ended_by = number
            self._main.cancel()

    def _on_signal(self, number: int, frame: object) -> None:
        if self._loop.is_closed():  # all that is left is to exit
            return
        if self._unanswered:  # a second press, and the loop has not come round since the first
            raise KeyboardInterrupt
        self._unanswered = True
        self._loop.call_soon_threadsafe(self._interrupt, self._work)

    def _interrupt(self, work: asyncio.Task[bool] | None) -> None:
        self._unanswered = False
        if work:
            work.cancel()
        elif self.exit_on_idle_interrupt:
            self.end(signal.SIGINT)
