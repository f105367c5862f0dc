"""Taking over a turn that AIA 0.2 recorded, as one JSON file."""

from __future__ import annotations

import json
import os
import stat
from base64 import b64decode
from pathlib import Path
from typing import Any

from aia import AiaError

from ..following import records_folder
from .journal import Journal
from .shelf import Shelf
from .states import Held, State, look, with_content


def migrate(turn: str, shelf: Shelf) -> None:
    old = records_folder() / f"{turn}.json"
    if not old.exists():
        return
    try:
        changes = [change for row in json.loads(old.read_bytes()) for change in _changes(row)]
    except (ValueError, TypeError, KeyError):
        raise AiaError(f"Cannot read {old}, so /diff and /undo leave out one turn's changes.") from None
    with Journal(shelf.make(turn, saved=True)) as journal:
        if journal.is_empty:  # or else a kill came before the old file was removed
            for change in changes:
                journal.add(*change)
    old.unlink()


def _changes(row: dict[str, Any]) -> list[tuple[Path, Held, Held]]:
    path = Path(row["path"])
    changes = [(path, _held(path, row["before"]), _held(path, row["after"]))]
    for folder in map(Path, row["new_folders"]):
        state = look(folder).state if os.path.isdir(folder) else State(stat.S_IFDIR | 0o755)
        changes.append((folder, Held(None), Held(state)))
    return changes


def _held(path: Path, version: dict[str, Any] | None) -> Held:
    if not version:
        return Held(None)
    return with_content(path, State(version["mode"]), b64decode(version["data"]))
