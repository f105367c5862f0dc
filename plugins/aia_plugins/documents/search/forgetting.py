"""`--forget-index`: takes a path's text out of every index that has it."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from aia import AiaError, counted

from .index import delete, exists, opened
from .places import Place, all_indexes


def forget(name: str) -> list[str]:
    """What was done, and what may remain. It blocks."""
    try:
        lines = [f"Deleted the index of {name}."] if delete(Place(name, name, "").index_folder) else []
        unknown = []
        for folder in all_indexes():
            try:
                lines += _forget_in(folder, Path(os.path.realpath(name)))
            except (LookupError, sqlite3.DatabaseError):
                unknown.append(str(folder))
    except OSError as error:
        raise AiaError(f"Cannot delete {error.filename}: {error.strerror}.") from None
    lines = lines or [f"{name} has no index."]
    if unknown:
        lines.append("These indexes do not say which path they are of, and may hold its text too:")
    return [*lines, *(f"  {folder}" for folder in unknown)]


def _forget_in(folder: Path, path: Path) -> Iterator[str]:
    if not exists(folder):
        if any(folder.iterdir()):
            raise LookupError  # it is of an older format
        return
    with opened(folder, lambda: None) as index:
        place, start = index.note("place"), index.note("start")
        if not place:
            raise LookupError
        is_inside = Path(place).is_relative_to(path)
        names = () if is_inside else index.entries()
        held = [name for name in names if Path(os.path.realpath(Path(start, name))).is_relative_to(path)]
        if held:
            index.erase(held)
    shown = os.fsencode(place).decode(errors="replace")
    if is_inside:
        delete(folder)
        yield f"Deleted the index of {shown}."
    elif held:
        yield f"Took {counted(len(held), 'file')} out of the index of {shown}, until it is searched again."
