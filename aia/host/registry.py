"""What the loaded plugins add, frozen: a reload makes a new registry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from aia.extensions import Directive, Mode
from aia.host.loading import Plugin
from aia.modes import arming_directive

T = TypeVar("T")


class Registry:
    """`session.registry`. Everything is in order of strength, and the strongest takes a name."""

    def __init__(self, plugins: Iterable[Plugin]) -> None:
        self.plugins = tuple(plugins)
        self._by_kind: dict[type, list[Any]] = {}
        modes: dict[str, Mode] = {}
        directives: dict[str, Directive] = {}
        for plugin in self.plugins:
            for item in plugin.adds:
                self._by_kind.setdefault(type(item), []).append(item)
                if isinstance(item, Mode) and modes.setdefault(item.name, item) is item and item.listed:
                    item = arming_directive(item)
                if isinstance(item, Directive):
                    winner = directives.setdefault(item.name.lower(), item)
                    for alias in item.aliases:
                        directives.setdefault(alias.lower(), winner if winner.name == item.name else item)
        self.modes: Mapping[str, Mode] = modes
        self.directives: Mapping[str, Directive] = directives
        """By name and by alias, with those that arm modes."""

    def all(self, kind: type[T]) -> Sequence[T]:
        """Every value of one type that hooks returned, as in `registry.all(Provider)`."""
        return self._by_kind.get(kind, ())
