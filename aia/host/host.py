"""Keeps the loaded plugins in step with what is on disk."""

from __future__ import annotations

import asyncio
import gc
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from aia.base.concurrency import in_thread
from aia.base.errors import AiaError, Refused, describe, did_you_mean
from aia.host.discovery import Finder, PluginSource, given_source
from aia.host.loading import Loader, Plugin, is_marked_required
from aia.host.registry import Registry
from aia.host.unloaded import setting_keys_of
from aia.spec.options import Action, Setting

if TYPE_CHECKING:
    from aia.engine.session import Session

LOADING_SECONDS = 15.0


class PluginStatus(NamedTuple):
    """How one plugin stands. With neither a `plugin` nor an `error`, it is disabled."""

    source: PluginSource
    """The version that was tried last."""
    plugin: Plugin | None = None
    """The version in use: after an error, the last good one."""
    error: str = ""


class _Wanted(NamedTuple):
    """All that decides which plugins are loaded."""

    sources: list[PluginSource]
    disabled: list[str]


class Host:
    """`session.host`: loads and reloads the plugins of a session and its children."""

    __public__ = "plugins after_sync refresh check_required"

    def __init__(self, session: Session, given: Sequence[object] = ()) -> None:
        self.plugins: list[PluginStatus] = []
        """Strongest first, without those that are overridden."""
        self.registry = Registry(())
        self.after_sync: Callable[[], None] = lambda: None
        """Called after each look for changes."""
        self._session = session
        self._given = [given_source(plugin) for plugin in given]
        self._own_flags = [flag for setting in session.settings.declared.values() for flag in setting.flags]
        self._finder = Finder()
        self._loading: asyncio.Task[None] | None = None
        self._failures: list[tuple[str, BaseException]] = []
        self._broken_and_required: list[PluginStatus] = []
        self._wanted = self._find()
        loader = Loader()
        self._adopt(self._statuses(self._wanted, (), lambda source: loader.load(source, again=False)))

    async def refresh(self, reload: Collection[str] = (), *, thorough: bool = True) -> None:
        """Loads what is new or changed, and those in `reload`; unloads what is gone. Says what it did.

        Unless `thorough`, only the plugins directory is read each time, and the rest once a second.
        """
        while self._loading and not self._loading.done():
            with self._session.screen.activity("Loading plugins"):
                await asyncio.shield(self._loading)
        wanted = self._find(thorough=thorough)
        if reload or wanted != self._wanted:
            self._loading = asyncio.create_task(self._reload_in_thread(wanted, reload))
            await asyncio.shield(self._loading)  # a cancel ends one wait, and others may be waiting too
        self.after_sync()

    def check_required(self) -> None:
        """Raises `Refused` if a plugin that is marked as required is not at work."""
        for status in self._broken_and_required:
            raise Refused(f"Nothing is sent, since the required plugin {status.source.name} failed to load.")
        for name in self._session.settings["plugins.required"]:
            if not any(plugin.name == name for plugin in self.registry.plugins):
                raise Refused(f"Nothing is sent, since the plugin {name} is not loaded (plugins.required).")

    def _find(self, *, thorough: bool = True) -> _Wanted:
        settings = self._session.settings
        found = self._finder.sources(settings["paths.plugins_dir"], thorough=thorough)
        return _Wanted([*self._given, *found], settings["plugins.disabled"])

    async def _reload_in_thread(self, wanted: _Wanted, reload: Collection[str]) -> None:
        statuses = await in_thread(self._statuses, wanted, reload, _load_in_time)
        before = self.registry
        self._wanted = wanted
        self._adopt(statuses)
        if self.registry is not before:
            for notice in _changes(before, self.registry):
                self._session.notice(notice)
            del before
            gc.collect()  # a module is a cycle, which would keep its memory and open files for a long while

    def _statuses(
        self, wanted: _Wanted, reload: Collection[str], load: Callable[[PluginSource], Plugin]
    ) -> list[PluginStatus]:
        """How each plugin stands once the changed ones are loaded. Nothing is in use until `_adopt`."""
        known = {(s.source.name, s.source.entry): s for s in self.plugins if s.plugin or s.error}
        settled: set[str] = set()
        statuses = []
        for source in wanted.sources:
            if source.name in settled:
                continue
            status = known.get((source.name, source.entry))
            if source.name in wanted.disabled:
                status = PluginStatus(source)
            elif status is None or status.source != source or source.name in reload:
                status = self._tried(source, status.plugin if status else None, load)
            statuses.append(status)
            if status.plugin or not status.error:  # an override that never loaded hides nothing
                settled.add(source.name)
        return statuses

    def _tried(
        self, source: PluginSource, last_good: Plugin | None, load: Callable[[PluginSource], Plugin]
    ) -> PluginStatus:
        try:
            return PluginStatus(source, load(source))
        except (Exception, SystemExit) as error:
            keeping = "\nIts last good version stays." if last_good else ""
            self._failures.append((f"Plugin {source.name} failed: {describe(error)}{keeping}", error))
            return PluginStatus(source, last_good, describe(error))

    def _adopt(self, statuses: list[PluginStatus]) -> None:
        self.plugins = statuses
        broken = [status for status in statuses if status.error and not status.plugin]
        self._broken_and_required = [status for status in broken if is_marked_required(status.source)]
        loaded = tuple(status.plugin for status in statuses if status.plugin)
        if loaded != self.registry.plugins:
            self.registry = Registry(loaded, self._own_flags)
            of_actions = [option for action in self.registry.all(Action) for option in action.options]
            self._session.settings.declare([*self.registry.all(Setting), *of_actions])
        disabled = [status.source for status in statuses if not status.plugin and not status.error]
        self._session.settings.keys_of_disabled = cache(partial(setting_keys_of, disabled))
        self._name_mistakes()

    def _name_mistakes(self) -> None:
        session = self._session
        while self._failures:
            session.warn(*self._failures.pop(0))
        names = [status.source.name for status in self.plugins]
        for name in self._wanted.disabled:
            if name not in names:
                near = did_you_mean(str(name), names)
                session.warn_once(f"plugins.disabled: there is no plugin '{name}'.{near}")
        for plugin, flag, owner in self.registry.lost_flags:
            if plugin.source.origin != "built-in":  # to take a built-in's flag is no mistake
                session.warn_once(f"Plugin {plugin.name} cannot have the flag {flag}: {owner} has it.")


def _load_in_time(source: PluginSource) -> Plugin:
    """Loads a plugin in a thread of its own, which is left behind if its import blocks."""
    results: list[Plugin | BaseException] = []

    def load() -> None:
        try:
            results.append(Loader().load(source, again=True))
        except BaseException as error:
            results.append(error)

    thread = threading.Thread(target=load, name=in_thread.__module__, daemon=True)
    thread.start()
    thread.join(LOADING_SECONDS)
    if not results:
        raise AiaError(f"Importing {source.path} did not end within {LOADING_SECONDS:g} s.")
    result = results.pop()
    if isinstance(result, BaseException):
        raise result
    return result


def _changes(before: Registry, now: Registry) -> Iterator[str]:
    left = {plugin.name: plugin for plugin in before.plugins}
    for plugin in now.plugins:
        old = left.pop(plugin.name, None)
        if plugin is not old:
            yield f"Plugin {'reloaded' if old else 'loaded'}: {plugin.name}"
    for name in left:
        yield f"Plugin unloaded: {name}"
