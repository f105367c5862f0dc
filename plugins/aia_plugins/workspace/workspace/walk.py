"""One look at every entry of a folder but `.git`, whether Git ignores it or not."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Container
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from aia import AiaError

MOST_ENTRIES = 1_000_000
_FIELDS = attrgetter("st_mode", "st_size", "st_ctime_ns", "st_ino", "st_mtime_ns", "st_nlink")


class Stamp(NamedTuple):
    """What `lstat` says of an entry. It differs once the entry has been written or replaced."""

    mode: int
    size: int
    changed: int
    inode: int
    modified: int
    links: int


def stamp_at(path: Path) -> Stamp | None:
    try:
        return Stamp._make(_FIELDS(path.lstat()))
    except (FileNotFoundError, NotADirectoryError):
        return None


class Walk:
    """The entries of a folder, by names that start at it. No link is followed. Making one blocks."""

    def __init__(self, folder: Path, skip: Container[str] = ()) -> None:
        self.folder = folder
        self.began = time.time_ns()
        self.entries: dict[str, Stamp] = {}
        """Files, links, folders, sockets and pipes."""
        self.repositories: list[str] = []
        """Each `.git`."""
        self.unlisted: list[str] = []
        """Folders that cannot be listed."""
        pending = [""]
        while pending:
            name = pending.pop()
            try:
                pending += [below for below in self._list(name) if below not in skip]
            except (FileNotFoundError, NotADirectoryError):
                self.entries.pop(name, None)  # it has just gone
            except OSError:
                self.unlisted.append(name)

    @cached_property
    def files(self) -> dict[str, Stamp]:
        """Only the plain files and the links."""
        kinds = (stat.S_IFREG, stat.S_IFLNK)
        return {name: stamp for name, stamp in self.entries.items() if stat.S_IFMT(stamp.mode) in kinds}

    def _list(self, folder: str) -> list[str]:
        """Notes what a folder holds, and returns the folders in it."""
        prefix = folder and f"{folder}/"
        entries = self.entries
        below = []
        with os.scandir(f"{self.folder}/{folder}") as scan:
            for entry in scan:
                name = prefix + entry.name
                if entry.name.lower() == ".git":
                    self.repositories.append(name)
                    continue
                try:
                    # This loop is what a command waits for, so it skips the slower `Stamp(...)`.
                    entries[name] = tuple.__new__(Stamp, _FIELDS(entry.stat(follow_symlinks=False)))
                except FileNotFoundError:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    below.append(name)
        if len(entries) > MOST_ENTRIES:
            raise AiaError(f"The workspace holds more than {MOST_ENTRIES:,} files. Start in a part of it.")
        return below
