"""Changes that were made in a copy, on their way to the workspace."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from aia import AiaError, git, git_root

from . import record
from .changes import (
    Change,
    Version,
    deletions_first,
    is_at,
    lines_changed,
    patch,
    put,
    readable_diff,
    version_at,
)
from .folder import Workspace


class Proposal:
    """It holds the files' contents, so it outlives its copy."""

    def __init__(self, workspace: Workspace, changes: list[Change], left_out: Sequence[str]) -> None:
        self._workspace = workspace
        self._changes = changes
        self.names: Sequence[str] = [workspace.name_of(change.path) for change in changes]
        self.left_out = left_out
        self.added, self.removed = lines_changed(changes, workspace.root) if changes else (0, 0)

    def diff(self) -> str:
        return readable_diff(self._changes, self._workspace.root)

    def patch(self) -> str:
        # `git apply` takes paths from the repository's top, and skips any outside its folder in silence.
        root = self._workspace.root
        return patch(self._changes, git_root(root) or root)

    def moved_to(self, folder: Path) -> list[Change]:
        """The same changes, for a copy."""
        return [
            each._replace(path=folder / name) for each, name in zip(self._changes, self.names, strict=True)
        ]

    def split(self, names: Collection[str], added: str = "") -> tuple[Proposal, Proposal]:
        chosen, rest = [], []
        for change, name in zip(self._changes, self.names, strict=True):
            if name not in names:
                rest.append(change)
            elif middle := _with_only(change, added):
                chosen.append(change._replace(after=middle))
                rest.append(change._replace(before=middle))
            else:
                chosen.append(change)
        return Proposal(self._workspace, chosen, self.left_out), Proposal(
            self._workspace, rest, self.left_out
        )

    async def apply(self, *, merge: bool = False) -> None:
        workspace = self._workspace
        touched = {
            path
            for each in self._changes
            for path in (each.path, *each.path.parents)
            if workspace.root in path.parents
        }
        await record.watch(workspace, sorted(touched))
        try:
            changes = [_rebased(each) if merge else each for each in self._changes]
            if stale := [each.path for each in changes if not is_at(each.path, each.before)]:
                raise AiaError(f"{', '.join(map(workspace.name_of, stale))} has changed since the start.")
            make_all(changes)
            workspace.session.changes_made += 1
        finally:
            await record.settle(workspace)


def _rebased(change: Change) -> Change:
    """The change on top of the file as it is now. If the two conflict, it stays as it is."""
    now = version_at(change.path)
    if not (now and change.before and change.after) or now == change.before or now.mode != change.before.mode:
        return change
    merged = _merged(now.data, change.before.data, change.after.data)
    return change if merged is None else change._replace(before=now, after=change.after._replace(data=merged))


def _with_only(change: Change, added: str) -> Version | None:
    """The old file plus that text, if the change adds it and does more besides."""
    before, after = change.before, change.after
    if not (before and after and added.strip()):
        return None
    text = rb"\s+".join(map(re.escape, added.encode(errors="replace").split()))
    if re.search(text, before.data):
        return None
    for spaced in (rb"(?<!\s)\s*" + text, text + rb"\s*"):  # its blank line may be on either side
        without, count = re.subn(spaced, b"", after.data, count=1)
        if not count or without.split() == before.data.split():
            return None
        if (merged := _merged(before.data, without, after.data)) is not None:
            return after._replace(data=merged)
    return None


def _merged(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes to the base, or `None` if they conflict."""
    with TemporaryDirectory(prefix="aia-merge-") as scratch:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in sides.items():
            Path(scratch, name).write_bytes(data)
        try:
            return git(Path(scratch), "merge-file", *sides)
        except AiaError:
            return None


def make_all(changes: list[Change]) -> None:
    """Makes all the changes, or none."""
    made: list[Change] = []
    try:
        for change in deletions_first(changes):
            put(change.path, change.after)
            made.append(change)
    except AiaError:
        for change in reversed(made):
            put(change.path, change.before)
        raise
