"""One look at every entry of a folder but `.git`, whether Git ignores it or not."""

from __future__ import annotations

import os
import stat
import time
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, is_key_file

MOST_ENTRIES = 1_000_000
_SAMPLE_BYTES = 8192
_FIELDS = attrgetter("st_mode", "st_size", "st_ctime_ns", "st_ino", "st_mtime_ns", "st_nlink")


class Stamp(NamedTuple):
    """What `lstat` says of an entry. It differs once the entry has been written or replaced."""

    mode: int
    size: int
    changed: int
    inode: int
    modified: int
    links: int


class _Findings(NamedTuple):
    """The entries of one walk that a sandbox must guard."""

    entries: dict[str, Stamp]
    keys: set[str]
    special: set[str]


class _Listing(NamedTuple):
    """What one folder holds."""

    names: list[str]
    stamps: list[Stamp]
    paths: list[str]
    """The same names, from the top of the walk."""
    folders: list[str]


def stamp_at(path: Path) -> Stamp | None:
    try:
        return Stamp._make(_FIELDS(path.lstat()))
    except (FileNotFoundError, NotADirectoryError):
        return None


def differing(old: dict[str, Stamp], new: dict[str, Stamp]) -> set[str]:
    """The names that have come, gone or changed."""
    return {name for name, _ in old.items() ^ new.items()}


class Walk:
    """The entries of a folder, by names that start at it. No link is followed. Making one blocks.

    With the `last` walk of the same folder, only what has changed since is judged again.
    """

    def __init__(self, folder: Path, last: Walk | None = None, skip: Container[str] = ()) -> None:
        self.folder = folder
        self._last_findings: _Findings = last._last_findings if last else _Findings({}, set(), set())
        self.began = time.time_ns()
        self.entries: dict[str, Stamp] = {}
        """Files, links, folders, sockets and pipes."""
        self.repositories: list[str] = []
        """Each `.git`."""
        self.unlisted: list[str] = []
        """Folders that cannot be listed."""
        self.without_keys: Container[str] = ()
        """Files that somebody has read since, and that need not be read again to look for keys."""
        self._listings: dict[str, _Listing] = {}
        known = last._listings if last else {}
        pending = [""]
        while pending:
            name = pending.pop()
            try:
                pending += [below for below in self._list(name, known.get(name)) if below not in skip]
            except (FileNotFoundError, NotADirectoryError):
                self.entries.pop(name, None)  # it has just gone
            except OSError:
                self.unlisted.append(name)

    @cached_property
    def files(self) -> dict[str, Stamp]:
        """Only the plain files and the links."""
        kinds = (stat.S_IFREG, stat.S_IFLNK)
        return {name: stamp for name, stamp in self.entries.items() if stat.S_IFMT(stamp.mode) in kinds}

    @cached_property
    def folders(self) -> dict[str, int]:
        """The mode of each folder."""
        return {name: stamp.mode for name, stamp in self.entries.items() if stat.S_ISDIR(stamp.mode)}

    @property
    def keys(self) -> set[str]:
        """The key files, and the links to any. The first call reads the start of every file."""
        return self._findings().keys

    @property
    def special(self) -> list[str]:
        """Sockets, pipes, devices, and folders that cannot be listed."""
        return [*self._findings().special, *self.unlisted]

    @property
    def linked_outside(self) -> set[str]:
        """The files that have a hard link outside the folder."""
        entries = self.entries.items()
        linked = {name: stamp for name, stamp in entries if stamp.links > 1 and stat.S_ISREG(stamp.mode)}
        inside = Counter(stamp.inode for stamp in linked.values())
        return {name for name, stamp in linked.items() if stamp.links > inside[stamp.inode]}

    def take_findings(self, original: Walk) -> None:
        """For a copy in which no command has run: its files need not all be read again."""
        _, *found = original._findings()
        self._last_findings = _Findings(self.entries, *(names & self.entries.keys() for names in found))

    def _findings(self) -> _Findings:
        last = self._last_findings
        if last.entries is self.entries:
            return last
        changed = differing(last.entries, self.entries)
        found = _Findings(self.entries, last.keys - changed, last.special - changed)
        for name in changed.intersection(self.entries):
            stamp = self.entries[name]
            if stat.S_IFMT(stamp.mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                found.special.add(name)
            elif self._holds_keys(name, stamp):
                found.keys.add(name)
        self._last_findings = found
        return found

    def _holds_keys(self, name: str, stamp: Stamp) -> bool:
        path = f"{self.folder}/{name}"
        if stat.S_ISLNK(stamp.mode):
            return is_key_file(path)
        if stat.S_ISDIR(stamp.mode) or name in self.without_keys:
            return False
        sample = b""
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            sample = file.read(_SAMPLE_BYTES)
        return is_key_file(path, sample)

    def _list(self, folder: str, last: _Listing | None) -> list[str]:
        """Notes what a folder holds, and returns the folders in it.

        A command waits for this, so a folder that is as it was costs little more than its `lstat`s.
        """
        prefix = folder and f"{folder}/"
        names, fields, repositories = _read_folder(f"{self.folder}/{folder}")
        self.repositories += [prefix + name for name in repositories]
        if last and last.names == names and last.stamps == fields:
            listing = last
        else:
            paths = [prefix + name for name in names]
            stamps = list(map(Stamp._make, fields))
            folders = [path for path, stamp in zip(paths, stamps, strict=True) if stat.S_ISDIR(stamp.mode)]
            listing = _Listing(names, stamps, paths, folders)
        self._listings[folder] = listing
        self.entries.update(zip(listing.paths, listing.stamps, strict=True))
        if len(self.entries) > MOST_ENTRIES:
            raise AiaError(f"The workspace holds more than {MOST_ENTRIES:,} files. Start in a part of it.")
        return listing.folders


def _read_folder(path: str) -> tuple[list[str], list[tuple[int, ...]], list[str]]:
    """Its names with the fields of their stamps, and apart from them any `.git`."""
    names = []
    fields = []
    repositories = []
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(descriptor):
            if name[0] == "." and name.lower() == ".git":
                repositories.append(name)
                continue
            try:
                fields.append(_FIELDS(os.lstat(name, dir_fd=descriptor)))
            except FileNotFoundError:
                continue
            names.append(name)
    finally:
        os.close(descriptor)
    return names, fields, repositories
