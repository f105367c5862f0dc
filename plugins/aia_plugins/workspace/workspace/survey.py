"""Everything in a folder, ignored by Git or not: what a sandbox must guard, and what a command changed."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, is_key_file

MOST_ENTRIES = 200_000
_LIBRARIES = ("node_modules", "site-packages")
"""They are not entered: they are large, and their certificates are nobody's keys."""
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox")


class Stamp(NamedTuple):
    """It differs once a file has been written."""

    size: int
    mode: int
    inode: int
    changed: int


class Survey:
    """One walk of a folder. Names start at the folder, and no link is followed."""

    def __init__(self, folder: Path, last: Survey | None = None) -> None:
        self.folder = folder
        self.files: dict[str, Stamp] = {}
        """Those whose changes count: all but packages and caches."""
        self.folders: set[str] = set()
        self.repositories: list[str] = []
        """Each `.git`."""
        self.packages: list[str] = []
        """Folders of installed packages, such as `.venv`."""
        self.special: list[str] = []
        """Sockets, pipes, and folders that cannot be listed."""
        self._all_files: dict[str, Stamp] = {}
        self._entries = 0
        # A command must not hide its changes by making a folder look like a cache.
        self._counted_before = last.folders if last else set()
        pending = [("", True)]
        while pending:
            pending += self._visit(*pending.pop())

    @cached_property
    def keys(self) -> list[str]:
        root = f"{self.folder}/"
        return [name for name, stamp in self._all_files.items() if _holds_keys(root + name, stamp)]

    def _visit(self, folder: str, counts: bool) -> list[tuple[str, bool]]:
        """Notes what a folder holds, and returns the folders in it."""
        base = folder.rpartition("/")[2]
        try:
            entries = {} if base in _LIBRARIES else self._scan(folder)
        except OSError:
            self.special.append(folder)
            return []
        if counts and folder and folder not in self._counted_before:
            if base in _LIBRARIES or "pyvenv.cfg" in entries or "conda-meta" in entries:
                self.packages.append(folder)
                counts = False
            elif base in _CACHES or "CACHEDIR.TAG" in entries:
                counts = False
        if counts and folder:
            self.folders.add(folder)
        below = []
        for entry in entries.values():
            name = f"{folder}/{entry.name}" if folder else entry.name
            if entry.name.casefold() == ".git":
                self.repositories.append(name)
            elif entry.is_dir(follow_symlinks=False):
                below.append((name, counts))
            else:
                with suppress(OSError):  # it has just gone
                    self._note_file(name, entry.stat(follow_symlinks=False), counts)
        return below

    def _scan(self, folder: str) -> dict[str, os.DirEntry[str]]:
        with os.scandir(self.folder / folder) as scan:
            entries = {entry.name: entry for entry in islice(scan, MOST_ENTRIES + 1)}
        self._entries += len(entries)
        if self._entries > MOST_ENTRIES:
            raise AiaError(f"The workspace holds more than {MOST_ENTRIES:,} files. Start in a part of it.")
        return entries

    def _note_file(self, name: str, status: os.stat_result, counts: bool) -> None:
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            self.special.append(name)
            return
        self._all_files[name] = Stamp(status.st_size, status.st_mode, status.st_ino, status.st_ctime_ns)
        if counts:
            self.files[name] = self._all_files[name]


@lru_cache(MOST_ENTRIES)
def _holds_keys(path: str, stamp: Stamp) -> bool:
    return is_key_file(Path(path))
