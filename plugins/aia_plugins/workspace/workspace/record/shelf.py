"""Where turns are kept, and for how long.

Each has a private folder, which is named by the time of its question: a saved chat and its forks all keep
that. The folder holds the turn's journal and what an undo has moved aside. While it is a chat's latest, it
also holds the snapshot, and is locked. So one with a snapshot and no lock was left by a kill.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from ..following import records_folder
from . import snapshot
from .database import FAILURES
from .journal import Journal

DAYS = 30
_DAYS_OF_A_MARK = 365
_PRUNED = ".pruned"
"""An empty file with this ending lets /undo say that a turn's changes are no longer kept."""
_TEMPORARY = "aia-changes-"


class Lock:
    """A hold on a folder, which ends with the process. Raises `BlockingIOError` if another has it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        os.close(self._descriptor)


class Shelf:
    """The folders of one session's turns. Those of turns that are not saved last only as long as it does."""

    def __init__(self) -> None:
        self._temporary: Lock | None = None

    @property
    def places(self) -> list[Path]:
        return [records_folder(), *([self._temporary.folder] if self._temporary else [])]

    def find(self, turn: str) -> Path | None:
        return next((place / turn for place in self.places if (place / turn).is_dir()), None)

    def was_pruned(self, turn: str) -> bool:
        return any((place / f"{turn}{_PRUNED}").exists() for place in self.places)

    def make(self, turn: str, *, saved: bool) -> Path:
        place = records_folder() if saved else self._temporary_place()
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        (place / turn).mkdir(mode=0o700, exist_ok=True)
        return place / turn

    def close(self) -> None:
        if self._temporary:
            remove(self._temporary.folder)
            self._temporary.close()

    def _temporary_place(self) -> Path:
        if not self._temporary:
            _remove_what_kills_left()
            self._temporary = Lock(Path(tempfile.mkdtemp(prefix=_TEMPORARY)).resolve())
        return self._temporary.folder


def key_of(asked: float) -> str:
    return f"{asked:.6f}"


def erase(turn: str) -> None:
    for ending in ("", ".json", _PRUNED):
        remove(records_folder() / f"{turn}{ending}")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def prune(place: Path, most_bytes: float) -> list[str]:
    """Removes the turns that are too old, and then the oldest until the rest fit. Returns their keys."""
    pruned = []
    for modified, path in _newest_first(place):
        days = (time.time() - modified) / 86400
        if path.suffix == _PRUNED:
            if days > _DAYS_OF_A_MARK:
                remove(path)
            continue
        with suppress(*FAILURES):  # another AIA may be pruning too
            in_use = _tidy(path)
            most_bytes -= _size(path, in_use)
            if not in_use and path.exists() and (days > DAYS or most_bytes < 0):
                pruned.append(path.name.removesuffix(".json"))
                remove(path)
                (place / f"{pruned[-1]}{_PRUNED}").touch(0o600)
    return pruned


def clear_out(folder: Path) -> None:
    """For a turn that nobody is at work on: removes its snapshot, and all of it if it changed nothing."""
    if not folder.exists():
        return
    with Journal(folder) as journal:
        is_needed = journal.command_root is not None
        is_empty = journal.is_empty
    if is_empty:
        remove(folder)
    elif not is_needed:
        for path in folder.glob(f"{snapshot.FILE}*"):
            remove(path)


def _newest_first(place: Path) -> list[tuple[float, Path]]:
    found = []
    for path in place.glob("*"):
        with suppress(FileNotFoundError):
            found.append((path.lstat().st_mtime, path))
    return sorted(found, reverse=True)


def _tidy(path: Path) -> bool:
    """Clears out a turn that a kill has left. Returns whether it is in use instead."""
    if not path.is_dir():
        return False
    try:
        lock = Lock(path)
    except BlockingIOError:
        return True
    with suppress(*FAILURES):  # a damaged one is pruned like any other
        if (path / snapshot.FILE).exists():
            clear_out(path)
    lock.close()
    return False


def _size(path: Path, in_use: bool) -> int:
    """A snapshot that is in use has a budget of its own."""
    if path.is_file():
        return path.stat().st_size
    files = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    return sum(os.lstat(file).st_size for file in files if not (in_use and file == f"{path}/{snapshot.FILE}"))


def _remove_what_kills_left() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_TEMPORARY}*"):
        with suppress(OSError):
            # One that is still empty may be about to be locked.
            if folder.lstat().st_uid == os.getuid() and any(folder.iterdir()):
                Lock(folder).close()
                remove(folder)
