"""Changes that were made in a copy, on their way to the workspace."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from aia import AiaError, git, git_root

from . import record
from .changes import Change, deletions_first, is_at, lines_changed, patch, put, readable_diff, version_at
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

    def only(self, names: Collection[str]) -> Proposal:
        changes = [each for each in self._changes if self._workspace.name_of(each.path) in names]
        return Proposal(self._workspace, changes, self.left_out)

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
    with TemporaryDirectory(prefix="aia-merge-") as scratch:
        sides = {"now": now, "before": change.before, "after": change.after}
        for name, version in sides.items():
            Path(scratch, name).write_bytes(version.data)
        try:
            merged = git(Path(scratch), "merge-file", *sides)
        except AiaError:
            return change
    return change._replace(before=now, after=change.after._replace(data=merged))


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
