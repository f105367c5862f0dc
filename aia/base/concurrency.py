"""Running things at once, such that a cancel stops all of them."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Coroutine, Iterable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import Any, Generic, NamedTuple, TypeVar

from aia.base.errors import Incomplete, Refused

T = TypeVar("T")

beside_others = ContextVar("beside_others", default=False)
"""Whether the running task is one of several parts that `parallel` runs at once."""


class Outcome(NamedTuple, Generic[T]):
    """How one part of the work went: its `value`, or its `error`."""

    value: T | None
    error: Exception | None
    seconds: float

    @property
    def partial(self) -> str:
        """The text so far, if the error is an answer that stopped early."""
        return self.error.text if isinstance(self.error, Incomplete) else ""


async def resolve(result: Awaitable[T] | T) -> T:
    """The result of a call that may or may not have been to a coroutine function."""
    if result is not None and isinstance(result, Awaitable):
        awaited: T = await result
        return awaited
    return result


async def parallel(parts: Iterable[Awaitable[T]]) -> list[T]:
    """Runs the parts at once, for their results in order. An error cancels the rest, and is raised."""
    parts = list(parts)
    before = beside_others.set(beside_others.get() or len(parts) > 1)
    tasks = [asyncio.ensure_future(part) for part in parts]
    beside_others.reset(before)
    try:
        return await asyncio.gather(*tasks)
    finally:
        await stop(tasks)


async def stop(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancels the tasks, and waits until they have cleaned up."""
    for task in tasks:
        if not task.cancelling():
            task.cancel()
    if tasks:
        await asyncio.gather(*tasks, return_exceptions=True)


async def streamed(
    work: Callable[[Callable[[T], None]], Coroutine[Any, Any, object]],
    running: set[asyncio.Task[Any]] | None = None,
) -> AsyncGenerator[T, None]:
    """The values that the work passes to its callback, as they come. Closing it cancels the work.

    The work is in `running` until it ends, so that its owner can stop what a reader has left behind.
    """
    queue: asyncio.Queue[T | None] = asyncio.Queue()
    task = asyncio.create_task(work(queue.put_nowait))
    task.add_done_callback(lambda _: queue.put_nowait(None))
    if running is not None:
        running.add(task)
        task.add_done_callback(running.discard)
    try:
        while (value := await queue.get()) is not None:
            yield value
        task.result()
    finally:
        await stop([task])


async def attempt(work: Awaitable[T]) -> Outcome[T]:
    """Awaits the work, and gives its result or its error. A guard's refusal is still raised."""
    started = time.perf_counter()
    try:
        return Outcome(await work, None, time.perf_counter() - started)
    except Refused:
        raise
    except Exception as error:
        return Outcome(None, error, time.perf_counter() - started)


async def settle(parts: Iterable[Awaitable[T]]) -> list[Outcome[T]]:
    """Runs the parts at once, for each one's result or error in order. A failure stops no other."""
    return await parallel(attempt(part) for part in parts)


async def in_thread(function: Callable[..., T], *args: object) -> T:
    """Runs blocking code off the loop. Unlike `asyncio.to_thread`, it never holds up the exit."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def deliver(setter: Callable[..., None], value: object) -> None:
        with suppress(RuntimeError):  # the loop has closed meanwhile
            loop.call_soon_threadsafe(lambda: None if future.done() else setter(value))

    def work() -> None:
        try:
            deliver(future.set_result, function(*args))
        except (SystemExit, StopIteration) as error:  # a future cannot carry these
            deliver(future.set_exception, RuntimeError(repr(error)))
        except BaseException as error:
            deliver(future.set_exception, error)

    threading.Thread(target=copy_context().run, args=(work,), name=__name__, daemon=True).start()
    return await future
