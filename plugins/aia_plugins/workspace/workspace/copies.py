"""Copies of the workspace, in which robots work at once and change nothing of the user's."""

from __future__ import annotations

import asyncio
import os
import threading
from pathlib import Path

import aia
from aia import AiaError, Tool, ToolFilter, in_thread, shorten, stop
from aia_plugins.workspace._shared.scratch import Scratch

from .changes import Change, version_at
from .folder import Workspace, is_plain
from .proposals import Proposal, make_all
from .record.naming import is_within
from .running import Result, run_command
from .tools import tools_of
from .walk import Walk, differing

_MOST_PROPOSED_MB = 100
_SECONDS_FOR_THE_REQUEST = 0.3


class Baseline:
    """The workspace at one moment. Nobody works in it, so every copy of it starts alike."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.private: set[str] = set()
        """What Git ignores. Robots' tools do not read it, and no change to it is proposed."""
        self._scratches = [Scratch(workspace.root)]
        self.folder = self._scratches[0].folder
        self._has_copy = False
        self._searched: Walk | None = None
        self._searching = threading.Lock()

    async def fill(self, room_for: int, exported: Path | None = None) -> int:
        """Copies the workspace. Returns how many more copies fit on the disk, which is `room_for` at least.

        `exported` holds the files of a commit, which then stand in for all that Git does not ignore.
        """
        if exported:
            return await self._fill(room_for, exported)
        finding = asyncio.create_task(in_thread(self._ignored))
        try:
            room = await self._fill(room_for, None)
            self.private = await finding
        finally:
            await stop([finding])
        return room

    async def _fill(self, room_for: int, exported: Path | None) -> int:
        root = self.workspace.root
        scratch = self._scratches[0]
        names = [name for name in os.listdir(root) if name != ".git"]  # the sandbox shows the real one
        room = await scratch.check_room(root, names, room_for + 1)
        if exported:
            await scratch.fill(exported, os.listdir(exported))
            names = await in_thread(self._dependencies)
            self.private = set(names)
        if unread := await scratch.fill(root, names):
            lacking = shorten(" ".join(unread), 300)
            self.workspace.session.warn(f"The copies lack what cannot be read: {lacking}")
        return room - 1

    def _dependencies(self) -> list[str]:
        """What a commit's files lack in order to run: what Git ignores, and the submodules."""
        ignored = set(self.workspace.ignored_entries(()))
        repositories = Walk(self.workspace.root, skip=ignored).repositories
        names = ignored.union(filter(None, map(os.path.dirname, repositories)))
        outermost = (name for name in names if not is_within(os.path.dirname(name), names))
        paths = {name: self.folder / name for name in outermost}
        return [name for name, path in paths.items() if is_plain(path) and not path.exists()]

    def _ignored(self) -> set[str]:
        ignored = set(self.workspace.ignored_entries(()))
        inner = [name for name in Walk(self.workspace.root, skip=ignored).repositories if "/" in name]
        return set(self.workspace.ignored_entries(inner)) if inner else ignored

    def searched(self) -> Walk:
        """A whole walk whose keys are known. It is made once for all copies, and blocks."""
        with self._searching:
            if not self._searched:
                walk = Walk(self.folder)
                _ = walk.keys
                self._searched = walk
            return self._searched

    async def copy(self) -> Copy:
        scratch = Scratch(self.workspace.root)
        self._scratches.append(scratch)
        await scratch.fill(self.folder, os.listdir(self.folder))
        copy = Copy(self, scratch, await in_thread(self.walk, scratch.folder))
        if not self._has_copy:
            self._has_copy = True
            copy.session.background(self._search_soon())
        return copy

    async def _search_soon(self) -> None:
        """Looks for keys while the model thinks, which the first command would otherwise wait for."""
        await asyncio.sleep(_SECONDS_FOR_THE_REQUEST)  # a busy thread would hold up its sending
        await in_thread(self.searched)

    def walk(self, folder: Path) -> Walk:
        """Of a copy, without the ignored folders."""
        return Walk(folder, skip=self.private)

    def close(self) -> None:
        for scratch in self._scratches:
            scratch.close()


class Copy(Workspace):
    """Its commands always run in the sandbox, where it appears at the workspace's own path."""

    def __init__(self, baseline: Baseline, scratch: Scratch, at_first: Walk) -> None:
        super().__init__(baseline.workspace.session, baseline.workspace.root)
        self.folder = at_first.folder
        self._baseline = baseline
        self._at_first = at_first
        self._last_walk: Walk | None = None
        self.close = scratch.close

    @property
    def sandboxed(self) -> bool:
        return True

    def walk_anew(self) -> Walk:
        walk = Walk(self.folder, self._last_walk)
        if not self._last_walk:
            walk.take_findings(self._baseline.searched())
        self._last_walk = walk
        return walk

    def tools(self) -> list[Tool]:
        return [tool._replace(in_copy=True) for tool in allowed_tools(self)]

    def reason_to_ask(self, given: str) -> str:
        """Nobody is asked about a copy: what would need a question is refused."""
        path = self.locate(given)
        if not path.is_relative_to(self.folder):
            raise AiaError(f"{shorten(given, 200)} is outside the workspace.")
        if self.is_guarded(path):
            raise AiaError(f"{shorten(given, 200)} is ignored by Git or private, so it is not yours to use.")
        return ""

    def is_guarded(self, path: Path) -> bool:
        name = self.name_of(path)
        baseline = self._baseline
        return is_within(name, baseline.private) or baseline.workspace.is_guarded(self.root / name)

    async def run(self, command: str, seconds: float) -> Result:
        return await run_command(self, command, seconds)

    async def fresh(self) -> Copy:
        return await self._baseline.copy()

    async def take(self, proposal: aia.Proposal) -> None:
        assert isinstance(proposal, Proposal)
        await in_thread(make_all, proposal.moved_to(self.folder))

    async def proposal(self) -> Proposal:
        return await in_thread(self._proposal)

    def _proposal(self) -> Proposal:
        before = self._at_first.files
        now = self._baseline.walk(self.folder).files
        changed = differing(before, now)
        left_out = {name for name in changed if is_within(name, self._baseline.private)}
        new = changed - before.keys() - left_out
        left_out |= self.ignored(new) | self._baseline.workspace.ignored_and_untracked(new)
        left_out |= {name for name in changed - left_out if self.is_guarded(self.folder / name)}
        names = sorted(changed - left_out)
        sizes = {name: stamps[name].size for stamps in (before, now) for name in names if name in stamps}
        if sum(sizes.values()) > _MOST_PROPOSED_MB * 2**20:
            largest = max(sizes, key=sizes.__getitem__)
            raise AiaError(f"Its change is over {_MOST_PROPOSED_MB} MB. The largest file is {largest}.")
        changes = [self._change(name, name in before, name in now) for name in names]
        real = [change for change in changes if change.before != change.after]
        return Proposal(self._baseline.workspace, real, sorted(left_out))

    def _change(self, name: str, was_there: bool, is_there: bool) -> Change:
        """The walks say whether it is there, since a path may now lead through a link."""
        before = version_at(self._baseline.folder / name) if was_there else None
        after = version_at(self.folder / name) if is_there else None
        return Change(self.root / name, before, after)


def allowed_tools(workspace: Workspace) -> list[Tool]:
    """Its tools, less those that the user has turned off."""
    session = workspace.session
    filters = session.services(ToolFilter)
    return [tool for tool in tools_of(workspace) if all(each.allows(session, tool) for each in filters)]
