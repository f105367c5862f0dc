"""A session's workspace, as other plugins get it. The protocol `aia.Workspace` documents it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import TYPE_CHECKING

from aia import (
    AiaError,
    CommandResult,
    Guard,
    Preview,
    Refused,
    Robot,
    Session,
    Tool,
    ToolUse,
    parallel,
    resolve,
)

from . import is_on
from .folder import Workspace
from .tools import tools_of

if TYPE_CHECKING:
    from .copies import Copy
    from .running import Result

_REACH = """\
They have no network and cannot change your files, but can read what Git ignores and the repository's \
history."""


class _WorkInCopies:
    """Stands for a tool, so that one question goes the way of any approval. It is never run."""

    async def __call__(self, use: ToolUse) -> None: ...

    async def preview(self, use: ToolUse) -> Preview:
        return Preview(True, "let the robots run commands unasked, each in a sandbox on its own copy", _REACH)


class Contract:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._current: list[Workspace] = session.state("workspace", list)

    @property
    def workspace(self) -> Workspace:
        if not self._current:
            try:
                self._current.append(Workspace(self._session, self._session.folder))
            except FileNotFoundError:
                raise AiaError("The current directory is gone, so it cannot be a workspace.") from None
        return self._current[0]

    @property
    def summary(self) -> str:
        return f"{self.workspace.root}{', with a sandbox' * self.workspace.sandboxed}"

    def tools(self) -> list[Tool]:
        return tools_of(self.workspace)

    @property
    def root(self) -> Path:
        """Where files are named from, even while there is no workspace."""
        return self._current[0].root if self._current else self._session.folder

    def holds(self, folder: Path) -> bool:
        """Whether the robots can already work in this folder."""
        return is_on(self._session) and folder.resolve().is_relative_to(self.workspace.root)

    def enter(self, folder: Path) -> None:
        """Makes a folder the workspace, and tells the user."""
        self._current[:] = [Workspace(self._session, folder)]
        self._session.settings.set("flags.workspace", True)
        self._session.show(f"Workspace: {self.summary}")

    async def check(self) -> None:
        """Raises if the folder cannot be a workspace, or a sandbox is wanted and there is none."""
        session = self._session
        if self.workspace.sandboxed and (session.root is session or session.interactive):
            await self.check_for_copies()

    async def check_for_copies(self) -> None:
        """Raises unless there is a workspace, and a sandbox."""
        from . import sandbox

        if not is_on(self._session):
            raise Refused("There is no workspace. Start AIA with -w, or type /workspace.")
        await sandbox.check(self.workspace)

    async def permit(self, robot: str, command: str, folder: Path) -> None:
        """Puts a command before the guards, and so the user, as the `run` tool would. A no is `Refused`."""
        tool = next(each for each in tools_of(Workspace(self._session, folder)) if each.name == "run")
        await self._ask_guards(ToolUse(self._session, robot, tool, {"command": command}))

    async def _ask_guards(self, use: ToolUse) -> None:
        for guard in self._session.registry.all(Guard):
            if guard.before_tool:
                await resolve(guard.before_tool(self._session, use))

    async def run(self, command: str, folder: Path, seconds: float, own: Collection[str] = ()) -> Result:
        from .running import run_command

        return await run_command(Workspace(self._session, folder), command, seconds, own)

    async def permit_copies(self, name: str) -> None:
        if self.workspace.sandboxed:
            return
        tool = Tool(name, "", {}, _WorkInCopies(), source="workspace")
        try:
            await self._ask_guards(ToolUse(self._session, name, tool, {}))
        except Refused as error:
            raise Refused(f"{error}\nNothing was sent. With --sandbox, {name} needs no approval.") from None

    @asynccontextmanager
    async def copies(self, count: int, spare: int = 0) -> AsyncIterator[list[Copy]]:
        from .copies import Baseline

        with closing(Baseline(self.workspace)) as baseline:
            with self._session.screen.activity("Copying the workspace"):
                await baseline.fill(room_for=count + spare)
                copies = await parallel(baseline.copy() for _ in range(count))
            yield copies

    async def review(self, robot: Robot, task: str, check: str, before: CommandResult, diff: str) -> str:
        from aia_plugins.workspace._shared.review import review

        [verdict] = await review(robot, task, check, before, [diff])
        return verdict.flag
