"""Changes that were made in a copy, on their way to the workspace."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from aia import AiaError, git_root

from .changes import Change, deletions_first, is_at, lines_changed, patch, put, readable_diff
from .folder import Workspace
from .record import recording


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

    async def apply(self) -> None:
        workspace = self._workspace
        async with recording(workspace):
            if stale := [each.path for each in self._changes if not is_at(each.path, each.before)]:
                raise AiaError(f"{', '.join(map(workspace.name_of, stale))} has changed since the start.")
            make_all(self._changes)
            workspace.session.changes_made += 1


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
