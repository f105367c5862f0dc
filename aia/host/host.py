"""Keeps the loaded plugins in step with what is on disk."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from aia.errors import describe, did_you_mean
from aia.host.discovery import Finder, Source
from aia.host.loading import Loader, Plugin
from aia.host.registry import Registry
from aia.options import Setting

if TYPE_CHECKING:
    from aia.session import Session


class PluginStatus(NamedTuple):
    """How one plugin stands. With neither a `plugin` nor an `error`, it is disabled."""

    source: Source
    """The version that was tried last."""
    plugin: Plugin | None = None
    """The version in use: after an error, the last good one."""
    error: str = ""


class Host:
    """`session.host`."""

    def __init__(self, session: Session) -> None:
        self.plugins: list[PluginStatus] = []
        """Strongest first, without those that are overridden."""
        self.registry = Registry(())
        self.after_sync: Callable[[], None] = lambda: None
        self._session = session
        self._finder, self._loader = Finder(), Loader()
        self._update((), again=False)

    def sync(self, reload: Collection[str] = ()) -> None:
        """Loads what is new or changed, and those in `reload`; unloads what is gone. Says what it did."""
        session, before = self._session, self.registry
        self._update(reload, again=True)
        if self.registry is not before:
            for notice in _changes(before, self.registry):
                session.notice(notice)
            del before
            gc.collect()  # a module is a cycle, which would keep its memory and open files for a long while
        if session.armed and session.armed.name not in self.registry.modes:
            session.warn(f"The mode {session.armed.name} is gone, so it is no longer armed.")
            session.armed = None
        self.after_sync()

    def _update(self, reload: Collection[str], *, again: bool) -> None:
        settings = self._session.settings
        disabled = settings["plugins.disabled"]
        known = {(s.source.name, s.source.entry): s for s in self.plugins if s.plugin or s.error}
        settled: set[str] = set()
        self.plugins = []
        for source in self._finder.sources(settings["paths.plugins_dir"]):
            if source.name in settled:
                continue
            status = known.get((source.name, source.entry))
            if source.name in disabled:
                status = PluginStatus(source)
            elif status is None or status.source != source or source.name in reload:
                status = self._load(source, status.plugin if status else None, again=again)
            self.plugins.append(status)
            if status.plugin or not status.error:  # an override that never loaded hides nothing
                settled.add(source.name)
        for name in disabled:
            if name not in settled:
                near = did_you_mean(str(name), settled)
                self._session.warn_once(f"plugins.disabled: there is no plugin '{name}'.{near}")
        loaded = tuple(status.plugin for status in self.plugins if status.plugin)
        if loaded != self.registry.plugins:
            self.registry = Registry(loaded)
            settings.declare(self.registry.all(Setting))

    def _load(self, source: Source, last_good: Plugin | None, *, again: bool) -> PluginStatus:
        try:
            return PluginStatus(source, self._loader.load(source, again=again))
        except (Exception, SystemExit) as error:
            keeping = "\nIts last good version stays." if last_good else ""
            self._session.warn(f"Plugin {source.name} failed: {describe(error)}{keeping}", error)
            return PluginStatus(source, last_good, describe(error))


def _changes(before: Registry, now: Registry) -> Iterator[str]:
    left = {plugin.name: plugin for plugin in before.plugins}
    for plugin in now.plugins:
        if plugin is not (old := left.pop(plugin.name, None)):
            yield f"Plugin {'reloaded' if old else 'loaded'}: {plugin.name}"
    yield from (f"Plugin unloaded: {name}" for name in left)
