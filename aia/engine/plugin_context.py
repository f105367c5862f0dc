"""The part of a session that its plugins live in: their services, state, background work and events."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeVar, cast, overload

from aia.base.concurrency import resolve
from aia.base.errors import AiaError, describe, place_of
from aia.base.secrets import Secrets
from aia.engine.locking import BackgroundTask
from aia.engine.reporter import Reporter
from aia.host.host import Host
from aia.host.registry import Registry
from aia.settings.layers import Settings
from aia.spec.events import ChatOpened, Event, SessionStarted
from aia.spec.screen import Screen
from aia.spec.turn_events import TurnEvent

T = TypeVar("T")

_START_EVENTS = (SessionStarted, ChatOpened)


class PluginContext(Reporter):
    """Finds the plugins' services, keeps their state, and tells them what happens."""

    __public__ = "host registry service services state background emit subscribe publish"

    host: Host

    def __init__(self, screen: Screen, secrets: Secrets, settings: Settings) -> None:
        super().__init__(screen, secrets, settings)
        self._pinned: Registry | None = None
        self._states: dict[str, Any] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._subscribers: tuple[Callable[[TurnEvent], None], ...] = ()
        self._start_events: dict[object, set[str]] = {}
        """Each start event so far, with the plugins that have heard it."""

    @property
    def registry(self) -> Registry:
        """What the plugins add. A reload does not change it for a turn that is running."""
        return self._pinned or self.host.registry

    @overload
    def service(self, protocol: str) -> Any: ...
    @overload
    def service(self, protocol: Callable[..., T]) -> T | None: ...
    def service(self, protocol: Callable[..., T] | str) -> Any:
        """The plugin that does this work, or `None` if none is loaded."""
        return next(iter(self.registry.services.get(protocol, ())), None)

    @overload
    def services(self, protocol: str) -> list[Any]: ...
    @overload
    def services(self, protocol: Callable[..., T]) -> list[T]: ...
    def services(self, protocol: Callable[..., T] | str) -> list[Any]:
        """All the plugins that do this work."""
        return list(self.registry.services.get(protocol, ()))

    def state(self, key: str, create: Callable[[], T]) -> T:
        """A plugin's own state, kept across reloads. Its `aclose` or `close` is called at the end."""
        if key not in self._states:
            self._states[key] = create()
        return cast(T, self._states[key])

    def background(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Work that belongs to no turn, and lasts until the session closes. Its failure is a warning."""

        def finished(task: asyncio.Task[T]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self.warn_once(describe(error), error)

        task = BackgroundTask(work, finished)
        self._tasks.add(task)
        return task

    async def emit(self, event: object, *, stoppable: bool = False) -> None:
        """Tells the listeners. One that fails stops nothing, unless `stoppable` and it raises `AiaError`.

        A cancel ends only the listener that it lands in, and is raised once the rest have heard.
        """
        listeners = self.registry.listeners.get(event.name if isinstance(event, Event) else type(event), [])
        if isinstance(event, _START_EVENTS):
            heard = self._start_events.setdefault(event, set())
            listeners = [entry for entry in listeners if entry[0].name not in heard]
            heard.update(plugin.name for plugin, _ in listeners)
        cancel = None
        for _, listener in listeners:
            try:
                await self._guarded(listener.run, self, event, stoppable=stoppable)
            except (asyncio.CancelledError, KeyboardInterrupt) as error:
                if stoppable:
                    raise
                cancel = error
        if cancel:
            raise cancel

    def subscribe(self, hear: Callable[[TurnEvent], None]) -> AbstractContextManager[object]:
        """Has a plain function hear every event of this session's turns; within `with`, for that block."""

        def unsubscribe() -> None:
            self._subscribers = tuple(each for each in self._subscribers if each is not hear)

        self._subscribers += (hear,)
        subscription = ExitStack()
        subscription.callback(unsubscribe)
        return subscription

    def publish(self, event: TurnEvent) -> None:
        """Tells the listeners and then the subscribers, at once. One that fails stops nothing."""
        for _, listener in self.registry.listeners.get(type(event), ()):
            self._tell(listener.run, self, event)
        for hear in self._subscribers:
            self._tell(hear, event)

    def _tell(self, function: Callable[..., object], *args: object) -> None:
        try:
            if isinstance(result := function(*args), Coroutine):
                result.close()
                raise AiaError(f"A turn's events need a plain function, not async {place_of(function)}")
        except (Exception, SystemExit) as error:
            self._warn_of_failure(error)

    async def _repeat_start_events(self) -> None:
        """Tells the plugins that were loaded since. Nobody hears one twice."""
        for event in list(self._start_events):
            await self.emit(event)

    async def _close_states(self) -> None:
        if self._states:
            _, state = self._states.popitem()
            try:
                if close := getattr(state, "aclose", None) or getattr(state, "close", None):
                    await self._guarded(close)
            finally:
                await self._close_states()

    async def _guarded(
        self, function: Callable[..., Awaitable[None] | None], *args: object, stoppable: bool = False
    ) -> None:
        try:
            await resolve(function(*args))
        except (Exception, SystemExit) as error:
            if stoppable and isinstance(error, AiaError):
                raise
            self._warn_of_failure(error)

    def _warn_of_failure(self, error: BaseException) -> None:
        prefix = "" if isinstance(error, AiaError) else "A plugin failed: "
        self.warn_once(prefix + describe(error), error)
