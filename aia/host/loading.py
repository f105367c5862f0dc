"""Loading one plugin alone, and checking all that it gives before anything uses it."""

from __future__ import annotations

import inspect
import re
import weakref
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import pluggy

from aia import hookspecs
from aia.base.errors import AiaError, did_you_mean, place_of
from aia.base.version import API_VERSION
from aia.host.discovery import PluginSource
from aia.host.importing import imported
from aia.host.mistakes import problem_with

_HOOKS = [name for name in vars(hookspecs) if name.startswith("aia_")]
_FUNCTIONS = (FunctionType, MethodType)
NAMING = "aia_robot_name"


class Plugin:
    """One version of a plugin that loaded well."""

    def __init__(
        self,
        source: PluginSource,
        adds: tuple[Any, ...],
        namers: list[pluggy.HookImpl],
        ranks: Mapping[object, int] = {},
    ) -> None:
        self.name = source.name
        self.source = source
        self.adds = adds
        """Everything that its hooks returned."""
        self.names_robots = bool(namers)
        self._namers = namers
        self._ranks = ranks

    def rank(self, kind: object) -> int:
        """-1 if its hook for this kind of value asks to come first, 1 if last, and otherwise 0."""
        return self._ranks.get(kind, 0)

    def name_robot(self, model: str, index: int) -> object:
        given = {"model": model, "index": index}
        names = (namer.function(*(given[name] for name in namer.argnames)) for namer in self._namers)
        return next(filter(None, names), None)


class Loader(pluggy.PluginManager):
    """Loads plugins one at a time: with several, a hook that raises would lose the others' results."""

    def __init__(self) -> None:
        super().__init__("aia")
        self.add_hookspecs(hookspecs)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        # Inspecting every attribute of every plugin is most of what registering costs.
        value = getattr(plugin, name, None)
        if not isinstance(value, _FUNCTIONS):
            return None
        if hasattr(value, "aia_impl"):
            return super().parse_hookimpl_opts(plugin, name)
        if name in _HOOKS or f"{name}s" in _HOOKS:
            raise AiaError(f"{name} lacks @hookimpl {place_of(value)}")
        return None

    def load(self, source: PluginSource, *, again: bool) -> Plugin:
        _check_api_version(source)
        with imported(source, again=again) as (module, forget):
            try:
                self.register(module, source.name)
            except pluggy.PluginValidationError as error:
                raise _misfit(module, error) from None
            try:
                plugin = self._collect(source, module)
            finally:
                self.unregister(module)
        weakref.finalize(plugin, forget).atexit = False  # a running turn keeps its version alive
        return plugin

    def _collect(self, source: PluginSource, module: object) -> Plugin:
        adds: list[Any] = []
        ranks: dict[object, int] = {}
        for hook in self.get_hookcallers(module) or ():
            implementation = hook.get_hookimpls()[0]
            place = place_of(implementation.function)
            if not hook.has_spec():
                raise AiaError(f"There is no hook {hook.name} {place}.{did_you_mean(hook.name, _HOOKS)}")
            if inspect.iscoroutinefunction(implementation.function):
                raise AiaError(f"{hook.name} must be a plain function, not async {place}")
            if implementation.wrapper or implementation.hookwrapper:
                raise AiaError(
                    f"{hook.name} cannot be a wrapper. To wrap requests, use aia_middleware {place}"
                )
            kinds = hookspecs.RETURNS.get(hook.name, ())
            ranks |= dict.fromkeys(kinds or [NAMING], implementation.trylast - implementation.tryfirst)
            for result in hook() if kinds else ():
                if problem := problem_with(result, kinds):
                    raise AiaError(f"{hook.name} {problem} {place}")
                adds += result
        return Plugin(source, tuple(adds), self.hook.aia_robot_name.get_hookimpls(), ranks)


def _misfit(module: object, error: Exception) -> AiaError:
    hook = next((name for name in _HOOKS if f"'{name}'" in str(error) and hasattr(module, name)), None)
    if hook is None:
        return AiaError(" ".join(str(error).split()))
    allowed = ", ".join(inspect.signature(getattr(hookspecs, hook)).parameters) or "no arguments"
    return AiaError(f"{hook} does not fit its hook, which takes {allowed} {place_of(getattr(module, hook))}")


def is_marked_required(source: PluginSource) -> bool:
    """Whether the plugin's source says `AIA_REQUIRED = True`."""
    return "True" in _stated(source, "AIA_REQUIRED")


def _check_api_version(source: PluginSource) -> None:
    for stated in map(int, filter(str.isdecimal, _stated(source, "AIA_API"))):
        if stated != API_VERSION:
            older = "the plugin" if stated < API_VERSION else "AIA"
            raise AiaError(
                f"It is written for plugin API {stated}, and this AIA has API {API_VERSION}. Upgrade {older}."
            )


def texts_of(source: PluginSource) -> list[str]:
    """The text of a plugin's source files."""
    contents = list(source.files.values())
    if source.path and not contents:
        with suppress(OSError):
            path = Path(source.path)
            contents = [file.read_bytes() for file in (path.glob("*.py") if path.is_dir() else [path])]
    return [content.replace(b"\0", b"").decode("utf-8-sig", "ignore") for content in contents]


def _stated(source: PluginSource, constant: str) -> list[str]:
    """A constant's values in a plugin's files. They are read as text, since the plugin may fail to run."""
    if source.origin == "built-in":
        return []
    pattern = rf"""(?m)^{constant} *(?::[^=\n]+)?= *["']?(\w+)"""
    return [value for text in texts_of(source) if constant in text for value in re.findall(pattern, text)]
