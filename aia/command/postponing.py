"""Leaves out, at the start, the plugins that the last start found to have no part in a plain answer.

Such a plugin only waits to be called by name: it adds directives, modes, flags and the like. As soon as a
run looks for any of those, all are loaded, so what is remembered here decides no more than when.
"""

from __future__ import annotations

import marshal
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from aia.base.paths import cache_dir
from aia.base.version import VERSION
from aia.engine.session import Session
from aia.host.discovery import PluginSource
from aia.host.loading import Plugin
from aia.host.registry import ON_DEMAND
from aia.kit.flags import flags_of
from aia.kit.writing import write_whole
from aia.spec.extensions import Mode
from aia.spec.options import Action, Setting

_Record = tuple[list[tuple[str, int, int]], list[str]]
"""The path, time and size of each file that can be edited, and the plugin's flags."""


class Postponer:
    """Says which plugins can wait, from a file in the cache folder."""

    def __init__(self, words: Sequence[str]) -> None:
        self._flags = {word.partition("=")[0] if word.startswith("--") else word[:2] for word in words}
        self._path = cache_dir() / "plugins"
        self._before: dict[str, _Record] = {}
        self._still_true: dict[str, _Record] = {}
        self._names: Counter[str] = Counter()
        with suppress(OSError, ValueError, EOFError, TypeError):
            self._before = dict(marshal.loads(self._path.read_bytes()))

    def __call__(self, source: PluginSource) -> bool:
        self._names[source.name] += 1
        key = _key(source)
        if key not in self._before:
            return False
        stamps, flags = self._before[key]
        if stamps != _stamps([path for path, _, _ in stamps]):
            return False
        self._still_true[key] = self._before[key]
        return self._flags.isdisjoint(flags)

    def remember(self, session: Session) -> None:
        """Notes the plugins that have just loaded and can wait next time."""
        records = dict(self._still_true)
        plugins = session.registry.plugins
        rivals = {name for name, count in self._names.items() if count > 1}
        claiming = {
            item.name for each in plugins for item in each.adds if isinstance(item, Mode) and item.claims
        }
        for plugin in plugins:
            if plugin.source.origin != "built-in" and _can_wait(plugin, rivals, claiming):
                declared = [each for each in plugin.adds if isinstance(each, Setting | Action)]
                flags = [flag for each in declared for flag in flags_of(each)]
                records[_key(plugin.source)] = _stamps(list(plugin.source.files)), flags
        # A namesake that has turned up since may be one that a postponed plugin overrides.
        if any(key.split()[1] in rivals for key in self._still_true):
            records = {}
            session.host.load_postponed()
        if records != self._before:
            with suppress(OSError):  # the next start is then as slow as this one, and no worse
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(self._path, marshal.dumps(records))


def _key(source: PluginSource) -> str:
    place = source.path if source.origin == "directory" else source.entry
    return f"{VERSION} {source.name} {place} {source.release}"


def _stamps(paths: list[str]) -> list[tuple[str, int, int]]:
    stamps = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            stamps.append((path, status.st_ctime_ns, status.st_size))
    return stamps


def _can_wait(plugin: Plugin, rivals: set[str], claiming: set[str]) -> bool:
    """Not if it overrides a plugin or a mode that claims, which would then show again."""
    if not plugin.adds or plugin.names_robots or plugin.name in rivals:
        return False
    return all(_waits_to_be_called(item, claiming) for item in plugin.adds)


def _waits_to_be_called(item: Any, claiming: set[str]) -> bool:
    if isinstance(item, Mode):
        return item.name not in claiming
    if isinstance(item, Setting):
        return not (item.per_request or item.saved)
    return isinstance(item, (*ON_DEMAND, Action))
