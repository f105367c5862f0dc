"""Copies of the workspace, in which robots work at once and change nothing of the user's."""

from __future__ import annotations

import asyncio
import os
import stat
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from aia import AiaError, Refused, Tool, ToolFilter, in_thread, shorten

from .changes import Change, deletions_first, is_at, lines_changed, patch, put, readable_diff
from .folder import Workspace
from .journal import journal_of
from .running import Result, run_command
from .survey import Snapshot, Survey
from .tools import tools_of

_SMALL_BYTES = 1_000_000


class Original:
    """The workspace as it was when the copies were made. Making one blocks."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        survey = Survey(workspace.root)
        own = [workspace.name_of(path) for path in workspace.aias_own]
        self.private = {*workspace.ignored_entries(survey.repositories), *survey.keys, *own}
        """Robots do not read these, and no change to them is proposed."""
        # A link cannot be mounted, and a check may have to write a small file such as `.coverage`.
        links = {name for name, stamp in survey.files.items() if stat.S_ISLNK(stamp.mode)}
        small = {name for name, stamp in survey.files.items() if stamp.size <= _SMALL_BYTES}
        self.not_copied = self.private - links - small.difference(survey.keys, own)
        names = [name for name in survey.files if not is_within(name, self.not_copied)]
        size = sum(survey.files[name].size for name in names)
        if size > workspace.room:
            raise Refused(
                f"The workspace is too large to copy: {size / 2**20:,.1f} MB without what Git ignores. "
                "The setting workspace.copy_mb raises the limit."
            )
        self.snapshot = Snapshot(survey, names, workspace.room, None)
        # Caches are not among these. Each copy builds its own, since one that is mounted is read-only.
        self.mounted = sorted(self.not_copied.intersection([*survey.files, *survey.folders]))


def is_within(name: str, names: set[str]) -> bool:
    while name and name not in names:
        name = name.rpartition("/")[0]
    return bool(name)


class Copy(Workspace):
    """Its commands always run in the sandbox, where it appears at the workspace's own path."""

    def __init__(self, original: Original) -> None:
        super().__init__(original.workspace.session, original.workspace.root)
        self._original = original
        self._scratch = TemporaryDirectory(prefix="aia-copy-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name).resolve()
        self.original = original.snapshot.survey
        self.mounted = original.mounted
        # The files are written while the robot thinks.
        self._filled = asyncio.create_task(in_thread(self._fill))

    @property
    def sandboxed(self) -> bool:
        return True

    async def ready(self) -> None:
        await asyncio.shield(self._filled)

    async def aclose(self) -> None:
        with suppress(AiaError):
            await self.ready()
        await in_thread(self._scratch.cleanup)

    def tools(self) -> list[Tool]:
        filters = self.session.services(ToolFilter)
        return [tool for tool in tools_of(self) if all(each.allows(self.session, tool) for each in filters)]

    def reason_to_ask(self, given: str) -> str:
        """Nobody is asked about a copy: what is not in it is refused."""
        path = self.locate(given)
        if not path.is_relative_to(self.folder):
            raise AiaError(f"{shorten(given, 200)} is outside the workspace.")
        if is_within(self.name_of(path), self._original.private):
            raise AiaError(
                f"{shorten(given, 200)} is ignored by Git or holds keys, so it is not yours to use."
            )
        return ""

    def is_guarded(self, path: Path) -> bool:
        return is_within(self.name_of(path), self._original.private) or super().is_guarded(path)

    async def run(self, command: str, seconds: float) -> Result:
        await self.ready()
        return await run_command(self, command, seconds)

    async def proposal(self) -> Proposal:
        """What has been changed in it so far."""
        return await in_thread(self._proposal, await asyncio.shield(self._filled))

    def _fill(self) -> Survey:
        snapshot = self._original.snapshot
        try:
            for name in sorted(snapshot.survey.folders):
                if not is_within(name, self._original.not_copied):
                    (self.folder / name).mkdir()
            for name, (data, mode) in snapshot.versions.items():
                path = f"{self.folder}/{name}"
                if stat.S_ISLNK(mode):
                    os.symlink(data, path)
                    continue
                with open(path, "wb") as file:
                    file.write(data)
                    os.fchmod(file.fileno(), stat.S_IMODE(mode))
        except OSError as error:
            raise AiaError(f"Cannot copy the workspace: {error.strerror}.") from None
        return Survey(self.folder)

    def _proposal(self, filled: Survey) -> Proposal:
        original = self._original
        now = Survey(self.folder, filled)
        new = now.files.keys() - filled.files.keys()
        # Mounts leave empty files behind, and commands leave what Git ignores.
        survey = original.snapshot.survey
        mounts = {*original.private, *survey.repositories, *survey.special}
        left_out = self.ignored(new) | original.workspace.ignored(new)
        left_out |= {name for name in [*new, *filled.files] if is_within(name, mounts)}
        for name in left_out:
            now.files.pop(name, None)
            filled.files.pop(name, None)
        changes, unrecorded = original.snapshot.changes(filled, now, self.room)
        if unrecorded:
            raise AiaError(f"{shorten(', '.join(unrecorded))} is too large to apply (workspace.copy_mb).")
        return Proposal(original.workspace, changes)


class Proposal:
    """Changes that were made in a copy, and that the workspace does not have yet."""

    def __init__(self, workspace: Workspace, changes: list[Change]) -> None:
        self._workspace = workspace
        self._changes = changes
        self.names = [workspace.name_of(change.path) for change in changes]
        self.added, self.removed = lines_changed(changes, workspace.root)

    def diff(self) -> str:
        return readable_diff(self._changes, self._workspace.root)

    def patch(self) -> str:
        return patch(self._changes, self._workspace.root)

    def apply(self) -> None:
        """Makes all the changes or none."""
        if stale := [each.path for each in self._changes if not is_at(each.path, each.before)]:
            raise AiaError(f"{', '.join(map(self._workspace.name_of, stale))} has changed since the start.")
        made: list[Change] = []
        try:
            for change in deletions_first(self._changes):
                put(change.path, change.after)
                made.append(change)
        except AiaError:
            for change in reversed(made):
                put(change.path, change.before, change.new_folders)
            raise
        self._workspace.session.changes_made += 1
        journal_of(self._workspace.session).record(made)
