"""Running a plugin's source, so that it shadows nothing and a failure leaves nothing behind."""

from __future__ import annotations

import importlib
import importlib.util
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from aia.base.text import decode
from aia.host.discovery import PluginSource

_PRIVATE_PARENT = "_aia_drop_ins"
_versions = itertools.count(1)
_shared_versions: dict[str, object] = {}
"""The version of each shared package that `sys.modules` holds."""


@contextmanager
def imported(source: PluginSource, *, again: bool) -> Iterator[tuple[object, Callable[[], object]]]:
    """Imports a plugin, and gives it with a function that unloads it. A failure restores the old version."""
    if source.origin == "given":
        yield source.given, lambda: None
        return
    if source.origin == "directory":
        snapshot = _Snapshot(source)
        try:
            yield snapshot.load(), snapshot.forget
        except BaseException:
            snapshot.forget()
            raise
        return
    stale = [source.package]
    shared_version = (source.release, source.shared_files)
    # Only the group's first plugin imports it anew, so that all of them get the same classes.
    if source.shared_package and again and _shared_versions.get(source.shared_package) != shared_version:
        stale.append(source.shared_package)
    before = _remove_modules(*stale) if again else {}
    try:
        if again:
            _drop_bytecode(source)
        module, _, attribute = source.entry.partition(":")
        plugin: object = importlib.import_module(module)
        yield reduce(getattr, filter(None, attribute.split(".")), plugin), lambda: None
    except BaseException:
        _remove_modules(*stale)
        sys.modules.update(before)
        raise
    _shared_versions[source.shared_package] = shared_version


def _remove_modules(*packages: str) -> dict[str, ModuleType]:
    prefixes = tuple(f"{package}." for package in packages)
    names = [name for name in list(sys.modules) if f"{name}.".startswith(prefixes)]
    return {name: sys.modules.pop(name) for name in names}


def _drop_bytecode(source: PluginSource) -> None:
    """Deletes the plugin's bytecode. Python judges it by size and whole seconds, and misses a quick edit."""
    importlib.invalidate_caches()
    for path in (*source.files, *source.shared_files):
        with suppress(OSError):
            os.unlink(importlib.util.cache_from_source(path))


class _Snapshot:
    """Imports one version of a drop-in from memory, so that a late import in old code gets old code."""

    def __init__(self, source: PluginSource) -> None:
        self._source = source
        self._name = f"{_PRIVATE_PARENT}.{source.name.replace('.', '_')}_{next(_versions)}"

    def load(self) -> ModuleType:
        if _PRIVATE_PARENT not in sys.modules:
            parent = ModuleSpec(_PRIVATE_PARENT, None, is_package=True)
            sys.modules[_PRIVATE_PARENT] = importlib.util.module_from_spec(parent)
        spec = self.find_spec(self._name)
        assert spec and spec.loader
        if spec.submodule_search_locations is not None:
            sys.meta_path.insert(0, self)
        module = sys.modules[self._name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def forget(self) -> None:
        _remove_modules(self._name)
        with suppress(ValueError):
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name and not name.startswith(self._name + "."):
            return None
        stem = self._source.path + name.removeprefix(self._name).replace(".", "/")
        for file in (stem, f"{stem}/__init__.py", f"{stem}.py"):
            if file in self._source.files:
                loader: Any = _MemoryLoader(name, file, self._source.files[file])
                folders = [stem] if file == f"{stem}/__init__.py" else None
                return importlib.util.spec_from_file_location(
                    name, file, loader=loader, submodule_search_locations=folders
                )
        return None


class _MemoryLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(decode(self._source, self.path), self.path, "exec", dont_inherit=True)
