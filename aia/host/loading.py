"""Loading one plugin alone, and checking all that it gives before anything uses it."""

from __future__ import annotations

import inspect
import re
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import pluggy

from aia import hookspecs
from aia.errors import AiaError, did_you_mean
from aia.extensions import Directive, Mode
from aia.host.discovery import Source
from aia.host.importing import imported
from aia.options import KINDS, Action, Setting
from aia.text import decode
from aia.version import API_VERSION

_HOOKS = [name for name in vars(hookspecs) if name.startswith("aia_")]


class Plugin:
    """One version of a plugin that loaded well."""

    def __init__(self, source: Source, adds: tuple[Any, ...], namers: list[pluggy.HookImpl]) -> None:
        self.name = source.name
        self.source = source
        self.adds = adds
        """Everything that its hooks returned."""
        self.names_robots = bool(namers)
        self._namers = namers

    def name_robot(self, model: str, index: int) -> object:
        given = {"model": model, "index": index}
        names = (namer.function(*(given[name] for name in namer.argnames)) for namer in self._namers)
        return next(filter(None, names), None)


class Loader(pluggy.PluginManager):
    """Holds one plugin at a time: with several, a hook that raises would lose the others' results."""

    def __init__(self) -> None:
        super().__init__("aia")
        self.add_hookspecs(hookspecs)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        # Inspecting every attribute of every plugin is most of what registering costs.
        value = getattr(plugin, name, None)
        if not isinstance(value, FunctionType | MethodType):
            return None
        if hasattr(value, "aia_impl"):
            return super().parse_hookimpl_opts(plugin, name)
        if name in _HOOKS:
            raise AiaError(f"{name} lacks @hookimpl {_place(value)}")
        return None

    def load(self, source: Source, *, again: bool) -> Plugin:
        _check_api_version(source)
        with imported(source, again=again) as (module, forget):
            try:
                self.register(module, source.name)
            except pluggy.PluginValidationError as error:
                raise _misfit(module, error) from None
            try:
                plugin = Plugin(source, self._collect(module), self.hook.aia_robot_name.get_hookimpls())
            finally:
                self.unregister(module)
        weakref.finalize(plugin, forget).atexit = False  # a running turn keeps its version alive
        return plugin

    def _collect(self, module: object) -> tuple[Any, ...]:
        adds: list[Any] = []
        for hook in self.get_hookcallers(module) or ():
            function = hook.get_hookimpls()[0].function
            if not hook.has_spec():
                raise AiaError(
                    f"There is no hook {hook.name} {_place(function)}.{did_you_mean(hook.name, _HOOKS)}"
                )
            if inspect.iscoroutinefunction(function):
                raise AiaError(f"{hook.name} must be a plain function, not async {_place(function)}")
            if hook.name in hookspecs.RETURNS:
                for result in hook():
                    if problem := _problem(result, hookspecs.RETURNS[hook.name]):
                        raise AiaError(f"{hook.name} {problem} {_place(function)}")
                    adds += result
        return tuple(adds)


def _place(function: Callable[..., Any]) -> str:
    return f"({function.__code__.co_filename}, line {function.__code__.co_firstlineno})"


def _misfit(module: object, error: Exception) -> AiaError:
    hook = next((name for name in _HOOKS if f"'{name}'" in str(error) and hasattr(module, name)), None)
    if hook is None:
        return AiaError(" ".join(str(error).split()))
    allowed = ", ".join(inspect.signature(getattr(hookspecs, hook)).parameters) or "no arguments"
    return AiaError(f"{hook} does not fit its hook, which takes {allowed} {_place(getattr(module, hook))}")


def _problem(result: Any, kinds: tuple[type, ...]) -> str:
    if type(result) not in (list, tuple) or not all(isinstance(item, kinds) for item in result):
        return f"must return a list of {' or '.join(kind.__name__ for kind in kinds)}"
    for item in result:
        if isinstance(item, Directive | Mode):
            if isinstance(item.aliases, str):
                return f"gives aliases as text; write ({item.aliases!r},)"
            for name in (item.name, *item.aliases):
                if not isinstance(name, str) or name.split() != [name] or "/" in name:
                    return f"gives the name {name!r}; it must be one word, with no slash"
        flags = item.flags if isinstance(item, Setting | Action) else ()
        if not all(re.match(r"-\w$|--\w[\w-]*$", flag) for flag in flags):
            return f"gives flags {flags!r}; write them like ('-x', '--example')"
        if isinstance(item, Setting) and item.kind not in KINDS:
            return f"gives {item.key} a kind that is not one of {', '.join(kind.__name__ for kind in KINDS)}"
    return ""


def _check_api_version(source: Source) -> None:
    """Read from the text, because a plugin for another version may fail at its first import."""
    if source.origin == "built-in":
        return
    files = source.files
    if source.path and not files:
        with suppress(OSError):
            path = Path(source.path)
            files = {
                str(file): file.read_bytes() for file in (path.glob("*.py") if path.is_dir() else [path])
            }
    for stated in map(_stated_api, files.values()):
        if stated != API_VERSION:
            older = "the plugin" if stated < API_VERSION else "AIA"
            raise AiaError(
                f"It is written for plugin API {stated}, and this AIA has API {API_VERSION}. Upgrade {older}."
            )


def _stated_api(source: bytes) -> int:
    with suppress(AiaError):  # importing the file will name its encoding
        text = decode(source, "")
        if "AIA_API" in text and (stated := re.search(r"""(?m)^AIA_API *(?::[^=\n]+)?= *["']?(\d+)""", text)):
            return int(stated[1])
    return API_VERSION
