"""Everything in a folder, ignored by Git or not: what a sandbox must guard, and what a command changed."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, is_key_file

from .changes import Change, Version, version_at

MOST_ENTRIES = 100_000
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox")


class Stamp(NamedTuple):
    """It differs once a file has been written."""

    size: int
    mode: int
    inode: int
    changed: int


class Survey:
    """One walk of a folder. Names start at the folder, and no link is followed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, Stamp] = {}
        self.folders: set[str] = set()
        self.repositories: list[str] = []
        """Each `.git`."""
        self.packages: list[str] = []
        """Folders of installed packages, such as `.venv`. They are not entered, and nor are caches."""
        self.caches: list[str] = []
        self.sockets: list[str] = []
        pending = [""]
        while pending:
            pending += self._visit(pending.pop())

    @property
    def keys(self) -> list[str]:
        root = f"{self.folder}/"
        return [name for name, stamp in self.files.items() if _holds_keys(root + name, stamp)]

    def _visit(self, prefix: str) -> list[str]:
        try:
            entries = {entry.name: entry for entry in os.scandir(self.folder / prefix)}
        except OSError:
            # A command could make it readable again, so it is guarded as a whole.
            self.packages.append(prefix[:-1])
            return []
        if len(entries) + len(self.files) + len(self.folders) > MOST_ENTRIES:
            raise AiaError(
                f"The workspace holds more than {MOST_ENTRIES:,} files. Start AIA in a part of it."
            )
        if prefix and ("pyvenv.cfg" in entries or "conda-meta" in entries):
            self.packages.append(prefix[:-1])
            return []
        if prefix and "CACHEDIR.TAG" in entries:
            self.caches.append(prefix[:-1])
            return []
        return [f"{prefix}{name}/" for name, entry in entries.items() if self._note(prefix + name, entry)]

    def _note(self, name: str, entry: os.DirEntry[str]) -> bool:
        """Whether it is a folder to enter."""
        if entry.name.casefold() == ".git":
            self.repositories.append(name)
        elif not entry.is_dir(follow_symlinks=False):
            with suppress(OSError):  # it has just gone
                self._note_file(name, entry.stat(follow_symlinks=False))
        elif entry.name == "node_modules":
            self.packages.append(name)
        elif entry.name in _CACHES:
            self.caches.append(name)
        else:
            self.folders.add(name)
            return True
        return False

    def _note_file(self, name: str, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            self.files[name] = Stamp(status.st_size, status.st_mode, status.st_ino, status.st_ctime_ns)
        else:
            self.sockets.append(name)


@lru_cache(MOST_ENTRIES)
def _holds_keys(path: str, stamp: Stamp) -> bool:
    return is_key_file(Path(path))


class Snapshot:
    """A survey, with the content of as many files as fit in `room` bytes, from the smallest."""

    def __init__(self, survey: Survey, names: Iterable[str], room: float, last: Snapshot | None) -> None:
        self.survey = survey
        self.versions: dict[str, Version] = {}
        for name in sorted(names, key=survey.files.__getitem__):
            stamp = survey.files[name]
            room -= stamp.size
            if room < 0:
                break
            if last and name in last.versions and last.survey.files[name] == stamp:
                self.versions[name] = last.versions[name]
                continue
            with suppress(OSError):
                if version := version_at(survey.folder / name):
                    self.versions[name] = version

    def changes(self, before: Survey, now: Survey, room: float) -> tuple[list[Change], list[str]]:
        """What differs between two surveys, of its folder or a copy; and the names too large to record."""
        root = self.survey.folder
        changes = []
        too_large = []
        for name in sorted(before.files.keys() | now.files.keys()):
            stamp = now.files.get(name)
            # A folder that has come to look like a cache was not entered, and its files are still there.
            if stamp == before.files.get(name) or not (stamp or _is_gone(now.folder / name)):
                continue
            if (name in before.files and name not in self.versions) or (stamp and stamp.size > room):
                too_large.append(name)
                continue
            room -= stamp.size if stamp else 0
            after = version_at(now.folder / name) if stamp else None
            if after != self.versions.get(name):
                made = (root / each for each in Path(name).parents[:-1] if str(each) not in before.folders)
                changes.append(Change(root / name, self.versions.get(name), after, tuple(made)))
        return changes, too_large


def _is_gone(path: Path) -> bool:
    return os.path.realpath(path.parent) != str(path.parent) or not os.path.isfile(path)
