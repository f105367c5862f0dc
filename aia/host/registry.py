"""What the loaded plugins add, frozen: a reload makes a new registry."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from aia.host.loading import NAMING, Plugin
from aia.spec.extensions import Directive, Listener, Mode, Service
from aia.spec.options import Action, Setting

T = TypeVar("T")


class Registry:
    """`session.registry`: all that plugins add, strongest first. Of two with one name, the first wins."""

    __public__ = "plugins modes directives all added_by"

    def __init__(self, plugins: Iterable[Plugin], taken_flags: Iterable[str] = ()) -> None:
        self.plugins = tuple(plugins)
        self.modes: dict[str, Mode] = {}
        self.directives: dict[str, Directive] = {}
        """By name and by alias, with those that arm modes."""
        self.namers = sorted((p for p in self.plugins if p.names_robots), key=lambda p: p.rank(NAMING))
        self.listeners: dict[type | str, list[tuple[Plugin, Listener]]] = {}
        self.services: dict[object, list[Any]] = {}
        self.lost_flags: list[tuple[Plugin, str, str]] = []
        """Each plugin that declares a flag in vain, with the flag and its owner."""
        self._flag_owners = dict.fromkeys(taken_flags, "AIA itself")
        self._arming: list[Directive] = []
        self._setting_keys: set[str] = set()
        self._by_kind: dict[type, list[Any]] = {}
        self._by_plugin: dict[Plugin, list[Any]] = {plugin: [] for plugin in self.plugins}
        offers = [(plugin, item) for plugin in self.plugins for item in plugin.adds]
        for plugin, item in sorted(offers, key=lambda offer: offer[0].rank(type(offer[1]))):
            self._add(plugin, item)
        self.claiming_modes = [mode for mode in self.modes.values() if mode.claims]
        for listeners in self.listeners.values():
            listeners.sort(key=lambda entry: not entry[1].first)

    def all(self, kind: type[T]) -> Sequence[T]:
        """Every value of one type that hooks returned, as in `registry.all(Provider)`."""
        return self._by_kind.get(kind, ())

    def added_by(self, plugin: Plugin) -> Sequence[Any]:
        """What one plugin adds, less the flags that stronger ones have taken."""
        return self._by_plugin.get(plugin, ())

    def arms(self, directive: Directive) -> bool:
        """Whether the directive is the one that arms a mode."""
        return directive in self._arming

    def _add(self, plugin: Plugin, item: Any) -> None:
        if isinstance(item, Setting):
            if item.key in self._setting_keys:
                return
            self._setting_keys.add(item.key)
        if isinstance(item, Setting | Action):
            item = self._with_free_flags(plugin, item)
        elif isinstance(item, Mode):
            if self.modes.setdefault(item.name, item) is item and item.listed:
                self._arming.append(_arming_directive(item))
                self._add_directive(self._arming[-1])
        elif isinstance(item, Directive):
            self._add_directive(item)
        elif isinstance(item, Listener):
            self.listeners.setdefault(item.event, []).append((plugin, item))
        elif isinstance(item, Service):
            for protocol in getattr(item.protocol, "__mro__", [item.protocol]):  # and those that it extends
                self.services.setdefault(protocol, []).append(item.provider)
        self._by_kind.setdefault(type(item), []).append(item)
        self._by_plugin[plugin].append(item)

    def _add_directive(self, directive: Directive) -> None:
        winner = self.directives.setdefault(directive.name.lower(), directive)
        for alias in directive.aliases:
            self.directives.setdefault(alias.lower(), winner if winner.name == directive.name else directive)

    def _with_free_flags(self, plugin: Plugin, item: Setting | Action) -> Setting | Action:
        lost = [flag for flag in item.flags if flag in self._flag_owners]
        self.lost_flags += [(plugin, flag, self._flag_owners[flag]) for flag in lost]
        for flag in item.flags:
            self._flag_owners.setdefault(flag, f"the plugin {plugin.name}")
        return item._replace(flags=tuple(flag for flag in item.flags if flag not in lost)) if lost else item


def _arming_directive(mode: Mode) -> Directive:
    return Directive(
        mode.name, mode.help, lambda session, args: session.arm(mode, args), mode.aliases, mode.usage
    )
