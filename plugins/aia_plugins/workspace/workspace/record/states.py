"""What stands at a path at one moment, and a step from one such state to another."""

from __future__ import annotations

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from aia import is_key_file

from ..walk import Stamp, stamp_at

LARGEST_MB = 10

# Why content is not kept. Each follows a file's name in a message.
HOLDS_KEYS = "holds keys"
TOO_LARGE = f"over {LARGEST_MB} MB"
NO_ROOM = "past workspace.copy_mb"
UNREADABLE = "unreadable"
REPOSITORY = "a repository"


class State(NamedTuple):
    """A file, a link or a folder."""

    mode: int
    size: int = 0
    modified: int = 0
    digest: str = ""
    """The hash of its content, if that is kept."""
    unkept: str = ""
    """Otherwise, why not."""
    inode: int = 0
    """Set if the file has other hard links."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    def has_content_of(self, other: State) -> bool:
        if stat.S_IFMT(self.mode) != stat.S_IFMT(other.mode):
            return False
        if self.digest and other.digest:
            return self.digest == other.digest
        return (self.size, self.modified) == (other.size, other.modified)


class Held(NamedTuple):
    """A state with its content. `None` stands for nothing at the path."""

    state: State | None
    data: bytes | None = None


class Step(NamedTuple):
    """What a turn did to one path, while nobody else changed it."""

    path: Path
    before: State | None
    after: State | None
    doubtful: bool = False
    """Set if it was found after a kill, and so may be the user's own work."""
    aside: Path | None = None
    """Where an undo or a redo has moved the state that is not in place."""
    number: int = 0
    by_command: bool = False
    """Set if `after` was found after a command, during which the user may have saved it."""

    @property
    def changes_only_mode(self) -> bool:
        before, after = self.before, self.after
        return bool(before and after and before.mode != after.mode and before.has_content_of(after))

    @property
    def loses_content(self) -> bool:
        return bool(self.before and self.before.unkept) and not self.changes_only_mode

    @property
    def is_void(self) -> bool:
        return are_alike(self.before, self.after) and not self.loses_content

    @property
    def is_kept(self) -> bool:
        """Whether each side is a file whose content is kept, or nothing."""
        return all(state.digest for state in (self.before, self.after) if state)

    @property
    def is_of_folder(self) -> bool:
        return all(state.is_folder for state in (self.before, self.after) if state)


def are_alike(one: State | None, other: State | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.mode == other.mode and one.has_content_of(other)


def has_content(stamp: Stamp) -> bool:
    return stat.S_ISREG(stamp.mode) or stat.S_ISLNK(stamp.mode)


def state_of(stamp: Stamp, digest: str = "", unkept: str = "") -> State:
    if not has_content(stamp):
        return State(stamp.mode, unkept=unkept)
    return State(stamp.mode, stamp.size, stamp.modified, digest, unkept, stamp.inode * (stamp.links > 1))


def take(path: Path | str, stamp: Stamp) -> Held:
    """Reads a file or a link. A key file is judged by the very bytes that would be kept."""
    try:
        data = _content(path, stamp)
    except OSError:
        return Held(state_of(stamp, unkept=UNREADABLE))
    if stat.S_ISREG(stamp.mode) and is_key_file(path, data):
        return Held(state_of(stamp, unkept=HOLDS_KEYS))
    return Held(state_of(stamp, digest_of(data)), data)


def with_content(path: Path, state: State, data: bytes) -> Held:
    """The file's state if it held these bytes."""
    if is_key_file(path, data):
        return Held(state._replace(size=len(data), digest="", unkept=HOLDS_KEYS))
    return Held(state._replace(size=len(data), digest=digest_of(data), unkept=""), data)


def look(path: Path, most_bytes: float = float("inf")) -> Held:
    """What stands at the path now."""
    stamp = stamp_at(path)
    if stamp is None:
        return Held(None)
    if not has_content(stamp):
        return Held(state_of(stamp))
    if stamp.size > most_bytes:
        return Held(state_of(stamp, unkept=TOO_LARGE))
    return take(path, stamp)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _content(path: Path | str, stamp: Stamp) -> bytes:
    if stat.S_ISLNK(stamp.mode):
        return os.readlink(os.fsencode(path))
    # A link or a pipe may have taken its place since the stamp was read.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as file:
        return file.read() or b""
