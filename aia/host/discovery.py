"""Which plugins there are, and what their source is now."""

from __future__ import annotations

import importlib
import os
import site
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Literal, NamedTuple

from aia.base.paths import packages_dir

_BUILT_IN_PACKAGE = "aia_plugins"
_SHARED = "_shared"
_INSTALLING_SECONDS = 2
_TRUSTED_SECONDS = 1


class PluginSource(NamedTuple):
    """Where a plugin is, and its source. Two are equal only if loading them would give the same plugin."""

    name: str
    origin: Literal["given", "directory", "installed", "built-in"]
    entry: str
    """An installed plugin's `module` or `module:attribute`."""
    package: str
    """The module that is imported anew, with all below it, at a reload."""
    path: str
    """Its file or folder."""
    files: dict[str, bytes]
    """The source by path, if it can be edited in place."""
    release: str = ""
    """Changes when an installer replaces it."""
    given: object = None
    """The plugin itself, if a program passed it to its session."""
    shared_files: Mapping[str, bytes] = {}
    """The source of its `shared_package` by path, if that can be edited in place."""

    @property
    def shared_package(self) -> str:
        """The private package that the plugins of its group may share, and that reloads with them."""
        group = self.package.rpartition(".")[0]
        return f"{group}.{_SHARED}" if group else ""


def given_source(plugin: object) -> PluginSource:
    name = getattr(plugin, "__name__", type(plugin).__name__).rpartition(".")[2]
    return PluginSource(name, "given", "", "", "", {}, given=plugin)


class Finder:
    """Lists the plugins, and reads again only what may have changed."""

    def __init__(self) -> None:
        self._path_times: list[float] | None = None
        self._linked: set[str] | None = None
        self._installed: list[PluginSource] = []
        self._read_at = 0.0

    def sources(self, directory: Path | None, *, thorough: bool = True) -> list[PluginSource]:
        """Every plugin, strongest first: the directory, installed plugins, built-ins."""
        if thorough or time.monotonic() - self._read_at > _TRUSTED_SECONDS:
            self._read_installed()
            self._read_at = time.monotonic()
        return [*_drop_ins(directory), *self._installed]

    def _read_installed(self) -> None:
        _follow_packages()
        if self._path_times != [_modified(folder) for folder in sys.path]:
            self._follow_editable_installs()
            times = [_modified(folder) for folder in sys.path]
            # An installer may still be filling a folder that it has just made, which changes no time here.
            settled = all(abs(time.time() - each) > _INSTALLING_SECONDS for each in times)
            self._path_times = times if settled else None
            self._installed = _installed()
        read_once = cache(_read)
        self._installed = [_with_files(source, read_once) for source in self._installed]

    def _follow_editable_installs(self) -> None:
        """Updates the path from the .pth files of editable installs, which Python reads only at its start."""
        own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        folders = [*site.getsitepackages(), *own]
        before = self._linked
        self._linked = set(_pth_lines(folders))
        if before is None:
            return
        if before != self._linked:
            sys.path[:] = [folder for folder in sys.path if folder not in before - self._linked]
            for folder in filter(os.path.isdir, folders):
                site.addsitedir(folder)
        importlib.invalidate_caches()


def _follow_packages() -> None:
    """Keeps the packages of `--install` at the end of the path, where they shadow nothing."""
    top = packages_dir()
    folders = [f"{top}/{name}/site-packages" for name in _listing(top) if not name.startswith(".")]
    sys.path[:] = [each for each in sys.path if each in folders or not each.startswith(f"{top}/")]
    for folder in folders:
        if folder not in sys.path:
            site.addsitedir(folder)


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


def _pth_lines(folders: list[str]) -> Iterator[str]:
    for path in (f"{folder}/{entry}" for folder in folders for entry in _listing(folder)):
        if path.endswith(".pth"):
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                yield from os.fsdecode(file.read()).splitlines()


def _listing(folder: str | Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _drop_ins(directory: Path | None) -> Iterator[PluginSource]:
    for entry in _listing(directory) if directory else ():
        path = f"{directory}/{entry}"
        is_plugin = entry.endswith(".py") or os.path.isfile(f"{path}/__init__.py")
        if is_plugin and not entry.startswith((".", "_", "#")) and (files := _read(path)):
            yield PluginSource(entry.removesuffix(".py"), "directory", "", "", path, files)


def _read(path: str) -> dict[str, bytes]:
    if path.endswith(".py"):
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # an editor may be replacing it
            return {path: file.read()}
        return {}
    files: dict[str, bytes] = {}
    for entry in _listing(path):
        if not entry.startswith((".", "#")) and entry != "__pycache__":
            files |= _read(f"{path}/{entry}")
    return files


def _with_files(source: PluginSource, read: Callable[[str], dict[str, bytes]]) -> PluginSource:
    if not _editable(source.path):
        return source
    shared_files = read(f"{os.path.dirname(source.path)}/{_SHARED}") if source.shared_package else {}
    current = source._replace(files=read(source.path), shared_files=shared_files)
    # An unchanged source stays the same object, which is the quickest to compare.
    return source if current == source else current


def _editable(path: str) -> bool:
    return bool(path) and "/site-packages/" not in path and "/dist-packages/" not in path


def _installed() -> list[PluginSource]:
    releases = {(name, entry): release for name, entry, release in entry_points()}
    sharing = Counter(_top(entry) for _, entry in releases)
    locate = _locator()
    sources = []
    for (name, entry), release in releases.items():
        built_in = _top(entry) == _BUILT_IN_PACKAGE
        package = entry.partition(":")[0] if built_in or sharing[_top(entry)] > 1 else _top(entry)
        origin: Literal["built-in", "installed"] = "built-in" if built_in else "installed"
        sources.append(PluginSource(name, origin, entry, package, locate(package), {}, release))
    return sorted(sources, key=lambda source: (source.origin == "built-in", source.name))


def _top(entry: str) -> str:
    return entry.partition(":")[0].partition(".")[0]


def _locator() -> Callable[[str], str]:
    """A function from a module's name to its file or folder.

    `importlib.util.find_spec` would import its parents, and give its old place after a new install.
    """

    @cache
    def find(module: str) -> ModuleSpec | None:
        parent = module.rpartition(".")[0]
        above = find(parent) if parent else None
        folders = above.submodule_search_locations if above else None
        if parent and not folders:
            return None
        return next(filter(None, (finder.find_spec(module, folders) for finder in sys.meta_path)), None)

    def locate(module: str) -> str:
        try:
            spec = find(module)
        except Exception:  # loading it will name the error
            return ""
        return (spec.origin or "").removesuffix("/__init__.py") if spec else ""

    return locate


def entry_points() -> Iterator[tuple[str, str, str]]:
    """Each name, target and release in the group `aia`.

    importlib.metadata gives the same, but importing it and parsing every package's metadata would
    be a fifth of AIA's start-up.
    """
    for folder in filter(None, sys.path):
        # Among a project's source, an egg-info is left from a build, and outlasts `pip uninstall`.
        kinds = ".dist-info" if _editable(f"{folder}/") else (".dist-info", ".egg-info")
        for entry in _listing(folder):
            if entry.endswith(kinds):
                path = f"{folder}/{entry}/entry_points.txt"
                with suppress(OSError), open(path, "rb", buffering=0) as file:
                    section = (b"\n" + file.read()).partition(b"\n[aia]")[2].partition(b"\n[")[0]
                    release = f"{entry} {os.fstat(file.fileno()).st_mtime}"
                    for line in section.decode().splitlines():
                        name, sign, target = line.partition("=")
                        if sign and not name.lstrip().startswith(("#", ";")):
                            without_extras = target.partition("[")[0]
                            yield name.strip(), "".join(without_extras.split()), release
