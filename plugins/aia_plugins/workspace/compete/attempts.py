"""One robot's attempt: its work in a copy, and whether that passes."""

from __future__ import annotations

import asyncio
import time

from aia import (
    CommandResult,
    Message,
    Proposal,
    Robot,
    Turn,
    WorkspaceCopy,
    attempt,
    describe,
    in_thread,
    parallel,
    stop,
)
from aia_plugins.workspace._shared.checks import CHECK_SECONDS
from aia_plugins.workspace._shared.review import Review

_SECONDS_FOR_THE_REQUESTS = 0.15

BRIEF = """\
{task}

Make the change in the workspace with your tools, without asking questions. This command must then pass, \
and you can run it yourself: {check}

A reviewer then reads your diff, and rejects one that weakens the check or does not do the task. A test that \
guards your change is welcome. What Git ignores is no part of your change, so the command must also pass \
without what you put there. Leave no scratch files.

End with two or three sentences on what you changed and why."""


async def fresh_soon(copy: WorkspaceCopy) -> WorkspaceCopy:
    """A copy with no change. It is made while the robots think, and so does not hold up their requests."""
    await asyncio.sleep(_SECONDS_FOR_THE_REQUESTS)
    return await copy.fresh()


class Attempt:
    """It passes only if the check passes both in its own copy and in a fresh one with its patch.

    The first alone would miss a file that the patch lacks, and the second what its commands broke.
    """

    def __init__(self, turn: Turn, robot: Robot, copy: WorkspaceCopy) -> None:
        self.robot = robot
        self.account = ""
        self.error = ""
        self.proposal: Proposal | None = None
        self.diff = ""
        self.patch = ""
        self.in_own_copy: CommandResult | None = None
        self.in_fresh_copy: CommandResult | None = None
        self.review: Review | None = None
        self.seconds = 0.0
        self._turn = turn
        self._copy = copy

    @property
    def result(self) -> CommandResult | None:
        """The run that decides."""
        return self.in_fresh_copy if self.in_own_copy and self.in_own_copy.passed else self.in_own_copy

    @property
    def passed(self) -> bool:
        return bool(self.result and self.result.passed)

    @property
    def flag(self) -> str:
        return self.review.flag if self.review else ""

    @property
    def size(self) -> int:
        return self.proposal.added + self.proposal.removed if self.proposal else 0

    @property
    def rank(self) -> tuple[bool, bool, bool, int, int]:
        """The lowest is the best."""
        place = self.review.rank if self.review else 0
        return (not self.passed, not self.patch, bool(self.flag), place, self.size)

    async def run(self) -> None:
        started = time.perf_counter()
        if error := (await attempt(self._work_and_check())).error:
            self._note(error)
        self.seconds = time.perf_counter() - started

    async def _work_and_check(self) -> None:
        spare = asyncio.create_task(fresh_soon(self._copy))
        try:
            await self._work()
            self.proposal = (
                await self._copy.proposal()
            )  # first, so that what the check writes is no part of it
            writing = asyncio.create_task(self._write_out(self.proposal))
            try:
                await self._check(await spare, self.proposal)
            finally:
                await writing
        finally:
            await stop([spare])

    async def _check(self, fresh: WorkspaceCopy, proposal: Proposal) -> None:
        await fresh.take(proposal)
        runs = (copy.run(self._turn.args, CHECK_SECONDS) for copy in (self._copy, fresh))
        self.in_own_copy, self.in_fresh_copy = await parallel(runs)

    async def _work(self) -> None:
        """A robot that breaks off may have done the work already, so its failure stops nothing."""
        brief = BRIEF.format(task=self._turn.prompt, check=self._turn.args)
        steps: list[Message] = []
        if error := (await attempt(self.robot.but(tools=self._copy.tools()).ask(brief, steps=steps))).error:
            self._note(error)
        words = [each.text for each in steps if each.role == "assistant" and each.text.strip()]
        self.account = words[-1].strip() if words else ""

    async def _write_out(self, proposal: Proposal) -> None:
        if proposal.names:
            self.diff, self.patch = await parallel(map(in_thread, (proposal.diff, proposal.patch)))

    def _note(self, error: Exception) -> None:
        self.error = describe(error)
        self._turn.session.warn(f"{self.robot.name} failed: {self.error}", error)
