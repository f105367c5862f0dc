"""Leaves out, at the start, the plugins that the last start found to have no part in a plain answer.

Such a plugin only waits to be called by name: it adds directives, modes, actions and the like. As soon as a
run looks for any of those, all are loaded, so what is remembered here decides no more than when.
"""

from __future__ import annotations

import marshal
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aia.base.version import VERSION
from aia.engine.session import Session
from aia.host.discovery import PluginSource
from aia.host.loading import Plugin
from aia.host.registry import ON_DEMAND
from aia.kit.places import cache_dir
from aia.kit.writing import write_whole
from aia.spec.extensions import Mode
from aia.spec.options import Action

_Stamp = tuple[int, int]
_Record = tuple[str, _Stamp, list[str]]
"""The plugin's file, the time and size of that, and the plugin's flags."""


class Postponer:
    """Says which plugins can wait, from a file in the cache folder."""

    def __init__(self, words: Sequence[str]) -> None:
        self._flags = {flag for word in words for flag in _flags_in(word)}
        self._path = cache_dir() / "waiting-plugins"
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
        path, stamp, flags = self._before[key]
        if stamp != _stamp(path):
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
            if _can_wait(plugin, rivals, claiming) and (record := _record_of(plugin)):
                records[_key(plugin.source)] = record
        # A namesake that has turned up since may be one that a postponed plugin overrides.
        if any(key.split()[1] in rivals for key in self._still_true):
            records = {}
            session.host.load_postponed()
        if records != self._before:
            with suppress(OSError):  # the next start is then as slow as this one, and no worse
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(self._path, marshal.dumps(records))


def _flags_in(word: str) -> list[str]:
    if word.startswith("--"):
        return [word.partition("=")[0]]
    return [f"-{letter}" for letter in word[1:]] if word.startswith("-") else []


def _key(source: PluginSource) -> str:
    place = source.path if source.origin == "directory" else source.entry
    return f"{VERSION} {source.name} {place} {source.release}"


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return (0, 0)
    return (status.st_ctime_ns, status.st_size)


def _record_of(plugin: Plugin) -> _Record | None:
    """`None` unless the plugin's text shows that importing it does the same, and no more, at every start."""
    from aia.command.declarations import only_declares

    source = plugin.source
    if source.entry.partition(":")[0] != source.package:
        return None
    path = f"{source.path}/__init__.py" if os.path.isdir(source.path) else source.path
    stamp = _stamp(path)
    try:
        text = Path(path).read_bytes()
    except OSError:
        return None
    if text != source.files.get(path, text) or not only_declares(text):
        return None
    return path, stamp, [flag for each in plugin.adds if isinstance(each, Action) for flag in each.flags]


def _can_wait(plugin: Plugin, rivals: set[str], claiming: set[str]) -> bool:
    """Not if it overrides a plugin or a mode that claims, which would then show again."""
    if plugin.source.origin == "built-in" or not plugin.adds or plugin.names_robots or plugin.name in rivals:
        return False
    return all(_waits_to_be_called(item, claiming) for item in plugin.adds)


def _waits_to_be_called(item: Any, claiming: set[str]) -> bool:
    """A setting does not, since a prompt's front matter or another plugin may use it."""
    if isinstance(item, Mode):
        return item.name not in claiming
    if isinstance(item, Action):
        return all(option.for_this_run for option in item.options)
    return isinstance(item, ON_DEMAND)
