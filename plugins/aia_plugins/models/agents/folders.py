"""The private folders that agents run in. Each is locked while in use, so one that a kill left can be told.

They are numbered, since agents keep a record of each folder that they have seen, and put its name in
the cached start of their prompts.
"""

from __future__ import annotations

import fcntl
import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aia import cache_dir


@contextmanager
def private_folder() -> Iterator[Path]:
    """An empty folder that only the user can enter, and that is removed afterwards."""
    home = cache_dir() / "agents"
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    for number in itertools.count(1):
        folder = home / str(number)
        with _emptied(folder) as is_ours:
            if is_ours:
                folder.mkdir(mode=0o700)
                try:
                    yield folder
                finally:
                    shutil.rmtree(folder, ignore_errors=True)
                return


def sweep() -> None:
    for folder in (cache_dir() / "agents").glob("*/"):
        with suppress(OSError), _emptied(folder):
            pass


@contextmanager
def _emptied(folder: Path) -> Iterator[bool]:
    """Locks the folder's name and removes what is there, unless it is in use. Gives whether it did."""
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_free = False
        else:
            is_free = True
            shutil.rmtree(folder, ignore_errors=True)
        yield is_free
