"""What the sandbox hides, of all that it mounts: keys, sockets, and what `sandbox.hide` names."""

from __future__ import annotations

import glob
import os
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from aia import AiaError, git, git_root

from . import mounts, private
from .folder import Workspace, is_plain

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    from .walk import Walk

_SYSTEM_KEYS = ("shadow", "shadow-", "gshadow", "gshadow-", "environment", "ssh", "ssl/private")


class Hiding:
    """It lasts for the chat, and remembers what is slow to find out."""

    def __init__(self) -> None:
        self._installed: dict[tuple[Path, Path], list[Path]] = {}
        self._searching = threading.Lock()
        self._committed: dict[tuple[Path, int], bool] = {}
        self._matches: dict[tuple[str, ...], tuple[set[str], set[str]]] = {}

    def inside(self, workspace: Workspace, walk: Walk, own: Collection[str]) -> list[str]:
        """The names to hide in the workspace. `own` were made by this chat, so they are nobody's secret."""
        folder = workspace.folder
        shown = set(mounts.chosen(workspace))
        # A link with a key's name stands for the file that it leads to.
        targets = {Path(os.path.realpath(folder / name)) for name in walk.keys}
        keys = {str(path.relative_to(folder)) for path in targets if folder in path.parents}
        if workspace.is_copy:  # what only the copy has, its robot has made
            keys = {name for name in keys if os.path.lexists(workspace.root / name)}
        names = [
            name
            for name in keys.difference(own)
            if private.is_private(folder / name)
            and workspace.root / name not in shown
            and not self._is_committed(workspace.root / name, folder / name)
        ]
        names += [*walk.special, *self._matching(workspace, walk)]
        return sorted({name for name in names if name and is_plain(folder / name)})

    def outside(self, workspace: Workspace, readable: Mapping[Path, bool], gits: Iterable[Path]) -> set[Path]:
        """The real paths to hide in the read-only mounts, and in the repositories `gits`."""
        top = mounts.repository_around(workspace.root)
        found = {*gits, *private.bound_sockets(), *self.found_in(workspace, readable)}
        repositories = {*gits, *(path for path in found if path.name == ".git")}
        for repository in repositories:
            found.update(private.found_under(repository, look_inside=False))
        hidden = {
            path
            for path in found - repositories
            if not (top in path.parents and self._is_committed(path, path))
        }
        hidden.update(config for each in repositories for config in private.configs_with_a_login(each))
        hidden.update(workspace.aias_own, (Path("/etc", name) for name in _SYSTEM_KEYS), _by_path(workspace))
        return hidden.difference(path.resolve() for path in mounts.chosen(workspace) if path.is_file())

    def found_in(self, workspace: Workspace, readable: Mapping[Path, bool]) -> Iterator[Path]:
        """Installed software is searched once, and other folders each time."""
        for real, is_installed in {path.resolve(): each for path, each in readable.items()}.items():
            search = private.found_under(real, look_inside=not is_installed, skipped=workspace.root)
            if not is_installed:
                yield from search
            elif not mounts.is_the_systems(real):
                with self._searching:
                    if (real, workspace.root) not in self._installed:
                        self._installed[real, workspace.root] = list(search)
                yield from self._installed[real, workspace.root]

    def _is_committed(self, path: Path, content: Path) -> bool:
        """Whether Git holds these very bytes for the path, so that a command could read them anyway."""
        if not os.path.isfile(content):
            return False
        try:
            version = (content, content.stat().st_ctime_ns)
            if version not in self._committed:
                self._committed[version] = _is_in_the_index(path, content)
        except (OSError, AiaError):
            return False
        return self._committed[version]

    def _matching(self, workspace: Workspace, walk: Walk) -> set[str]:
        """The names that the patterns of `sandbox.hide` match, with a whole folder as one."""
        patterns = _patterns(workspace)
        if not patterns:
            return set()
        judged, matches = self._matches.setdefault(patterns, (set(), set()))
        spec = _spec(patterns)
        for name in walk.entries.keys() - judged:
            judged.add(name)
            if spec.match_file(name + "/" * (name in walk.folders)):
                matches.add(name)
        return {name for name in matches & walk.entries.keys() if os.path.dirname(name) not in matches}


def is_hidden_by_setting(workspace: Workspace, path: Path) -> bool:
    """Whether `sandbox.hide` names a file of the workspace."""
    name = workspace.name_of(path)
    if any(map((workspace.root / name).is_relative_to, _by_path(workspace))):
        return True
    return bool(_spec(_patterns(workspace)).match_file(name + "/" * os.path.isdir(path)))


def _patterns(workspace: Workspace) -> tuple[str, ...]:
    return tuple(map(str, workspace.session.settings["sandbox.hide"]))


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", each) for each in patterns)
    except ValueError as error:
        raise AiaError(f"Cannot use sandbox.hide: {error}.") from None


def _by_path(workspace: Workspace) -> Iterator[Path]:
    """What those entries of `sandbox.hide` name that start at the root or the home folder, or with `..`."""
    for given in map(os.path.expanduser, _patterns(workspace)):
        if given.startswith(("/", "../")):
            names = [given, *glob.glob(given, root_dir=workspace.root, recursive=True, include_hidden=True)]
            yield from (Path(os.path.realpath(workspace.root / name)) for name in names)


def _is_in_the_index(path: Path, content: Path) -> bool:
    top = git_root(path.parent)
    entry = git(top, "ls-files", "--stage", "--", f":(literal){path.relative_to(top)}") if top else b""
    return bool(top and entry) and entry.split()[1] == git(path.parent, "hash-object", str(content)).strip()
