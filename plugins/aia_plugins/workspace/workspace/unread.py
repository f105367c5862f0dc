"""The lines that the model has not been shown of the files that it has begun to read."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .folder import Workspace


def _by_file(workspace: Workspace) -> dict[Path, set[int]]:
    """The hashes of each file's unread lines. Their numbers would not outlast an edit."""
    return workspace.session.state("workspace.unread", dict)


def begin(workspace: Workspace, file: Path, lines: Iterable[str]) -> None:
    """For a version of the file that is new to the model."""
    _by_file(workspace)[file] = {hash(line) for line in lines if line.strip()}


def note_shown(workspace: Workspace, file: Path, lines: Iterable[str]) -> None:
    _by_file(workspace).get(file, set()).difference_update(map(hash, lines))


def first(workspace: Workspace, file: Path, lines: Iterable[str]) -> int | None:
    """The number of the first of these lines that the model has not been shown."""
    unread = _by_file(workspace).get(file, ())
    return next((number for number, line in enumerate(lines, 1) if hash(line) in unread), None)
