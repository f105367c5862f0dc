"""Noticing what a command does to the workspace's repository, which no undo takes back."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from aia import AiaError, git, git_root

from ..walk import Stamp, Walk, stamp_at

_PARTS = {
    "commits or branches": ("HEAD", "logs/HEAD", "refs", "packed-refs", "reftable"),
    "config": ("config", "info/exclude"),
    "hooks": ("hooks",),
}


class Repository:
    """All of it blocks."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: set[Path] = set()
        """Its `.git`. A linked worktree has two."""
        if git_root(root):
            with suppress(AiaError):
                names = os.fsdecode(git(root, "rev-parse", "--git-dir", "--git-common-dir"))
                self._folders = {root / name for name in names.splitlines()}
        self._index: list[Stamp | None] = []
        self._staged = 0
        self._marks: dict[str, object] = {}

    def is_of(self, root: Path) -> bool:
        return self._root == root and bool(self._folders)

    def changed_parts(self) -> list[str]:
        """Since the last call."""
        last = self._marks
        self._marks = {part: self._stamps(names) for part, names in _PARTS.items()}
        self._marks["staged files"] = self._hash_of_staged()
        return [part for part in last if last[part] != self._marks[part]]

    def _stamps(self, names: tuple[str, ...]) -> list[object]:
        paths = (folder / name for folder in self._folders for name in names)
        return [Walk(path).files if path.is_dir() else stamp_at(path) for path in paths]

    def _hash_of_staged(self) -> int:
        """The index's stamp is not enough, since even `git status` writes it."""
        index = [stamp_at(folder / "index") for folder in self._folders]
        if index != self._index:
            self._index = index
            with suppress(AiaError):  # the command may have removed the repository
                self._staged = hash(git(self._root, "ls-files", "--stage"))
        return self._staged
