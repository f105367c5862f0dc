"""The workspace, as other plugins get it: `session.service(Workspaces)(session)`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from contextlib import AbstractAsyncContextManager
    from pathlib import Path

    from aia.engine.robot import Robot
    from aia.engine.session import Session
    from aia.spec.tools import Tool


class CommandResult(Protocol):
    """How a command went."""

    @property
    def passed(self) -> bool: ...

    @property
    def ending(self) -> str:
        """A few words, such as `exit status 1`."""

    @property
    def output(self) -> str:
        """The head and the tail of what it printed."""


class Proposal(Protocol):
    """Changes that were made in a copy, and that the workspace does not have yet."""

    names: Sequence[str]
    left_out: Sequence[str]
    """Changed files that it does not hold, as ignored or private. No ignored folder is searched."""
    added: int
    removed: int

    def diff(self) -> str:
        """The changes as a diff for a person to read. It blocks."""

    def patch(self) -> str:
        """The changes as a patch for `git apply`, exact to the byte. It blocks."""

    def split(self, names: Collection[str], added: str = "") -> tuple[Proposal, Proposal]:
        """Its changes to these files, and the rest. It blocks.

        Where such a file has gained the text `added`, only that goes to the first part.
        """

    async def apply(self, *, merge: bool = False) -> None:
        """Makes all the changes in the workspace, or none. `/undo` covers them.

        It raises if one of its files has changed since, unless it may `merge` and other lines changed.
        """


class WorkspaceCopy(Protocol):
    """A whole copy of the workspace. Its commands run unasked in the sandbox, at the workspace's own path."""

    def tools(self) -> list[Tool]: ...

    async def run(self, command: str, seconds: float) -> CommandResult: ...

    async def proposal(self) -> Proposal:
        """What has been changed in it so far."""

    async def fresh(self) -> WorkspaceCopy:
        """Another copy, as this one was at first."""

    async def take(self, proposal: Proposal) -> None:
        """Makes the changes of another copy's proposal in this one."""


class Workspace(Protocol):
    """One session's workspace."""

    def holds(self, folder: Path) -> bool:
        """Whether the robots can already work in this folder."""

    def enter(self, folder: Path) -> None:
        """Makes a folder the workspace, and tells the user."""

    async def permit(self, robot: str, command: str, folder: Path) -> None:
        """Puts a command before the guards, and so the user, as the `run` tool would. A no is `Refused`."""

    async def run(
        self, command: str, folder: Path, seconds: float, own: Collection[str] = ()
    ) -> CommandResult:
        """Runs a command that `permit` has passed, in the sandbox if that is on.

        `own` names files that the caller wrote, which the sandbox then does not hide as keys.
        """

    async def check_for_copies(self) -> None:
        """Raises unless there is a workspace, and a sandbox for its copies' commands."""

    async def permit_copies(self, name: str) -> None:
        """Asks whether the feature `name` may run commands unasked in copies. A no is `Refused`."""

    def copies(self, count: int, spare: int = 0) -> AbstractAsyncContextManager[Sequence[WorkspaceCopy]]:
        """Copies that last for the block. Raises unless the disk has room for `spare` fresh ones too."""

    async def review(self, robot: Robot, task: str, check: str, before: CommandResult, diff: str) -> str:
        """Has a robot read a change that made `check` pass. Returns why it is doubtful, or ''."""


class Workspaces(Protocol):
    """Gives a session's workspace. The service is also found by the name "workspace"."""

    def __call__(self, session: Session) -> Workspace: ...
