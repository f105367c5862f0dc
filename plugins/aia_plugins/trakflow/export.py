"""`.trak_flow/tasks.jsonl`, through which people share tasks. Lines that are not changed stay as they are."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from aia import AiaError, decode, write_whole

from .task import Dependency, Task

Row = dict[str, Any]

NEEDED = {"task": ("id", "title"), "dependency": ("source_id", "target_id"), "label": ("task_id", "name")}
"""The kinds of line that AIA knows, with the fields that each must have."""
_REMOVED = "# removed: "


class Export:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            text = decode(path.read_bytes(), str(path))
        except OSError as error:
            raise AiaError(f"Cannot read {path}: {error.strerror}.") from error
        self._ending = "\r\n" if "\r\n" in text else "\n"
        self._lines: list[str | None] = list(re.split(r"\r\n?|\n", text))
        if not self._lines[-1]:
            self._lines.pop()
        self._entries = {
            place: entry for place, line in enumerate(self._lines) if (entry := self._read(place, line or ""))
        }
        self._changed = False

    def rows(self, kind: str) -> Iterator[tuple[int, Row]]:
        """The place and the data of each line of that kind, with times as the database has them."""
        for place, entry in list(self._entries.items()):
            if entry["type"] == kind:
                yield place, {name: _from_file(name, value) for name, value in entry["data"].items()}

    def add(self, kind: str, row: Mapping[str, Any]) -> None:
        self._entries[len(self._lines)] = {"type": kind, "data": {}}
        self._lines.append(None)
        self.rewrite(len(self._lines) - 1, row)

    def rewrite(self, place: int, row: Mapping[str, Any]) -> None:
        entry = self._entries[place]
        data = {**entry["data"], **{name: _for_file(name, value) for name, value in row.items()}}
        entry["data"] = {name: value for name, value in data.items() if value is not None}
        self._lines[place] = json.dumps(entry, ensure_ascii=False, separators=(",", ":"))
        self._changed = True

    def remove(self, place: int) -> None:
        """Replaces a line by a note of its id. Absence alone could also mean an older branch."""
        line_id = json.dumps(self._entries.pop(place)["data"].get("id"))
        is_noted = line_id == "null" or _REMOVED + line_id in self._lines
        self._lines[place] = None if is_noted else _REMOVED + line_id
        self._changed = True

    def removed_ids(self) -> set[str]:
        """The labels and dependencies that were removed, on any machine."""
        notes = (re.fullmatch(f'{_REMOVED}"(.+)"', line or "") for line in self._lines)
        return {note[1] for note in notes if note}

    def save(self) -> None:
        if not self._changed:
            return
        text = "".join(line + self._ending for line in self._lines if line is not None)
        try:
            write_whole(self.path, text.encode(), self.path.stat().st_mode & 0o777)
        except OSError as error:
            raise AiaError(f"Cannot write {self.path}: {error.strerror}. Nothing was changed.") from error

    def _read(self, place: int, line: str) -> dict[str, Any] | None:
        if not line.strip() or line.lstrip().startswith("#"):
            return None
        where = f"{self.path}, line {place + 1}"
        if line.startswith("<<<<<<<"):
            raise AiaError(f"{where}: Git has left a conflict here. Resolve it first.")
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            raise AiaError(f"{where}: this is not JSON. Mend or remove the line.") from None
        if not isinstance(entry, dict) or str(entry.get("type")) not in NEEDED:
            return None
        for name in NEEDED[entry["type"]]:
            if not isinstance(entry.get("data"), dict) or not isinstance(entry["data"].get(name), str):
                raise AiaError(f"{where}: the {entry['type']} has no {name}.")
        for name in (*Task._fields, *Dependency._fields):
            if isinstance(entry["data"].get(name), list | dict):
                raise AiaError(f"{where}: the {name} must be one value.")
        return entry


def _from_file(name: str, value: Any) -> Any:
    # `tf` writes the database's UTC digits with the offset of its own time zone, so the offset means nothing.
    return (
        f"{value[:19].replace('T', ' ')}.000000" if name.endswith("_at") and isinstance(value, str) else value
    )


def _for_file(name: str, value: Any) -> Any:
    if name.endswith("_at") and value:
        return f"{str(value)[:19].replace(' ', 'T')}Z"
    return bool(value) if name in ("plan", "ephemeral") else value
