"""An audit from start to end: review, merge, check, report."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from aia import (
    AiaError,
    Member,
    Refused,
    Robot,
    Tool,
    Turn,
    counted,
    describe,
    in_thread,
    parallel,
    shorten,
    stop,
)
from aia_plugins.workspace._shared.views import View, Views

from .change import Change, change_of
from .checking import check
from .findings import Finding
from .report import conclude
from .reviewing import claims_of, merged, room_of
from .subject import Subject, subject_of

_MOST_AT_ONCE_IN_COPIES = 8
_COPIES_A_CHECK = 3


async def run(turn: Turn, subject_id: str, revision: str, focus: str) -> None:
    """`subject_id` is what the revision meant when the audit was first asked for."""
    try:
        await _run(turn, subject_id, revision, focus)
    except Exception as error:  # to fall back would pass off a plain answer as an audit
        raise Refused(describe(error)) from error


async def _run(turn: Turn, subject_id: str, revision: str, focus: str) -> None:
    session = turn.session
    if not (views := session.service(Views)):
        raise AiaError("An audit needs the workspace plugin, which is not loaded.")
    subject = await in_thread(subject_of, session.folder, revision)
    if subject_id not in ("", subject.id):
        raise AiaError(
            f"That audit was of another change ({subject_id}), and would now be of {subject.title}. "
            "Start a new one, with --audit or /audit."
        )
    async with views(session, subject.commit) as view:
        change = await in_thread(change_of, subject, view, session.inputs.limit)
        if not change.diffs:
            reasons = shorten(", ".join(f"{name} ({why})" for name, why in change.left_out.items()), 400)
            raise AiaError(f"There is nothing to audit, since every file is left out: {reasons}")
        change.check_size(session.settings["audit.max_mb"])
        if not subject.files:
            session.notice("Only untracked files are audited. For the last commit, name HEAD.")
        instructions = await in_thread(view.instructions, change.diffs)
        audit = Audit(turn, subject, change, view, focus, instructions)
        findings = await audit.findings()
    await conclude(audit, sorted(findings, key=lambda each: each.order))


class Audit:
    """What the steps of one audit share."""

    def __init__(
        self, turn: Turn, subject: Subject, change: Change, view: View, focus: str, instructions: str
    ) -> None:
        self.turn = turn
        self.subject = subject
        self.change = change
        self.view = view
        self.focus = focus
        self.root = turn.session.folder.resolve()
        self._instructions = instructions
        self.reviewers = [self.helper(robot.name, robot, view.tools()) for robot in turn.seated]
        self.answered: set[str] = set()
        """The names of the reviewers that have given a review."""
        self.failures: list[str] = []
        """Each review that was not done, and why."""

    @property
    def reviewers_that_worked(self) -> list[Robot]:
        return [robot for robot in self.reviewers if robot.name in self.answered]

    def helper(self, name: str, like: Robot, tools: Iterable[Tool]) -> Robot:
        """A robot on another's model and role. It sees nothing of the chat, where a report may be."""
        member = Member(name, like.model, like.member.role, self._instructions)
        return self.turn.robot(member).but(tools=tools, history=())

    def sendable(self, text: str) -> str:
        return self.turn.session.secrets.hide_from_model(text).encode(errors="replace").decode()

    async def findings(self) -> list[Finding]:
        copying = asyncio.create_task(self._checks_in_copies())  # while the reviewers read
        try:
            findings = await self._review()
            at_once = await copying if findings else 0
        finally:
            await stop([copying])
        if findings:
            self.turn.show(f"Checking {counted(len(findings), 'finding')}...")
        slots = asyncio.Semaphore(at_once or len(findings))

        async def check_in_turn(number: int, finding: Finding) -> None:
            async with slots:
                await check(self, finding, number, in_copy=bool(at_once))
            if finding.parted:
                findings.append(Finding(finding.parted))
                await check_in_turn(len(findings), findings[-1])

        await parallel([check_in_turn(*each) for each in enumerate(findings, 1)])
        return findings

    async def _review(self) -> list[Finding]:
        diffs = self.change.diffs
        names = ", ".join(robot.name for robot in self.reviewers)
        self.turn.show(f"Auditing {self.subject.title} ({counted(len(diffs), 'file')}): {names}...")
        reviews = await parallel(
            claims_of(self, each, diffs.items(), room_of(each)) for each in self.reviewers
        )
        return await merged(self, [claim for claims in reviews for claim in claims])

    async def _checks_in_copies(self) -> int:
        """How many checks can work in copies at once."""
        try:
            room = await self.view.prepare_copies(_COPIES_A_CHECK)
        except AiaError as error:
            self.turn.session.warn(f"No finding can be reproduced: {error}")
            return 0
        return min(room // _COPIES_A_CHECK, _MOST_AT_ONCE_IN_COPIES)
