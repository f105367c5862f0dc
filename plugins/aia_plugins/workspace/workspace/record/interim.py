"""The versions of files that a command left and that the same turn then replaced.

Nobody can tell a command's work from what the user saved while it ran, so each is kept as a plain file.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import count
from pathlib import Path

from ..folder import Workspace
from .naming import is_within, name_of

FOLDER = "between"


class Interim:
    """One turn's, as `between/NAME.~1~` and so on. What Git ignores gets only half of the room."""

    def __init__(self, workspace: Workspace, turn_folder: Path, warn: Callable[[str], None]) -> None:
        self.turn_folder = turn_folder
        self._workspace = workspace
        self._warn = warn
        self._used = 0

    def keep(self, path: Path, data: bytes) -> None:
        name = name_of(path, self._workspace.root).lstrip("/")
        needed = self._used + len(data)
        room = self._workspace.room
        if needed > room / 2 and is_within(name, self._ignored):
            self._warn("This turn keeps no more versions in between of ignored files (workspace.copy_mb).")
        elif needed > room:
            self._warn("This turn has no room for all of its files' versions in between (workspace.copy_mb).")
        else:
            self._used = needed
            self._write(self.turn_folder / FOLDER / name, data)

    @cached_property
    def _ignored(self) -> set[str]:
        return set(self._workspace.ignored_entries(()))

    def _write(self, place: Path, data: bytes) -> None:
        place.parent.mkdir(parents=True, exist_ok=True)
        start = place.name if len(bytes(Path(place.name))) < 240 else place.name[:50]
        names = (place.with_name(f"{start}.~{number}~") for number in count(1))
        free = next(each for each in names if not each.exists())
        free.touch(0o600)
        free.write_bytes(data)


def where_kept(turn_folders: list[Path]) -> str:
    """A sentence that leads the user to them, or ''."""
    places = [folder / FOLDER for folder in turn_folders if (folder / FOLDER).exists()]
    if not places:
        return ""
    place = places[0] if len(places) == 1 else places[0].parent.with_name("*") / FOLDER
    return f"Versions from between commands, with any that you saved while one ran, are in {place}"
