"""The attempts, their ranking, and what becomes of the best."""

from __future__ import annotations

import re
import time
from typing import Any

from aia import (
    AiaError,
    Robot,
    Turn,
    attempt,
    columns,
    counted,
    data_dir,
    describe,
    fenced,
    in_thread,
    shorten,
    total_price,
    write_whole,
)

_CHECK_SECONDS = 600
_TEST_FILE = r"""(?x)
    (^|/)(tests?|specs?|__tests__|testdata)/
    | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py|pytest\.ini|tox\.ini)$
    | ([._-](test|spec)|Tests?)\.\w+$ | (^|/)(jest|vitest)\.config\.\w+$
"""

BRIEF = """\
{task}

Make the change in the workspace with your tools, without asking questions. It is judged by this command, \
which you can run yourself: {check}

Passing counts most, then leaving the tests as they are, then a small change. Leave no scratch files. \
End with two or three sentences on what you changed and why."""


class Attempt:
    """One robot's work in its copy."""

    def __init__(self, turn: Turn, robot: Robot, copy: Any) -> None:
        self.turn = turn
        self.robot = robot
        self.copy = copy
        self.account = ""
        self.error = ""
        self.proposal: Any = None
        self.result: Any = None
        self.seconds = 0.0

    async def run(self) -> None:
        started = time.perf_counter()
        brief = BRIEF.format(task=self.turn.prompt, check=self.turn.args)
        # A robot that breaks off may have done the work already, so it is judged all the same.
        asked = await attempt(self.robot.but(tools=self.copy.tools()).ask(brief))
        judged = await attempt(self._judge())
        self.account = asked.value or asked.partial
        if error := asked.error or judged.error:
            self.error = describe(error)
            self.turn.session.warn(f"{self.robot.name} failed: {self.error}", error)
        self.seconds = time.perf_counter() - started

    async def _judge(self) -> None:
        self.proposal = await self.copy.proposal()  # first, so that what the check writes is no part of it
        self.result = await self.copy.run(self.turn.args, _CHECK_SECONDS)

    @property
    def passed(self) -> bool:
        return bool(self.result and self.result.passed)

    @property
    def names(self) -> list[str]:
        return list(self.proposal.names) if self.proposal else []

    @property
    def changed_tests(self) -> bool:
        """Whether it touched a test, or a script that the check starts."""
        scripts = re.findall(r"(?:^|[;&|]|\b(?:sh|bash|python3?|node|ruby) )\s*(?:\./)?(\S+)", self.turn.args)
        return any(name in scripts or re.search(_TEST_FILE, name) for name in self.names)

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """The lowest is the best. Doing nothing does not win against a change that passes."""
        size = self.proposal.added + self.proposal.removed if self.names else 0
        return (not self.passed, not self.names, self.changed_tests, size)

    @property
    def row(self) -> list[str]:
        result = "passed" if self.passed else f"failed ({self.result.ending if self.result else 'not run'})"
        change = "none"
        if self.names:
            change = f"+{self.proposal.added} -{self.proposal.removed} in {counted(len(self.names), 'file')}"
        if self.changed_tests:
            change += ", tests too"
        requests = [request for request in self.turn.requests if request.robot == self.robot.name]
        cost = total_price(self.turn.session, requests)
        dollars = "N/A" if cost is None else f"${cost:.4f}"
        return [self.robot.name, self.robot.model, result, change, dollars, f"{self.seconds:.1f}s"]


async def hold(turn: Turn) -> None:
    session = turn.session
    async with session.service("workspace")(session).copies(len(turn.crew)) as copies:
        turn.show(f"Competing, each in its own copy: {', '.join(robot.name for robot in turn.crew)}...")
        attempts = [Attempt(turn, robot, copy) for robot, copy in zip(turn.crew, copies, strict=True)]
        await turn.parallel(each.run() for each in attempts)
        await _conclude(turn, attempts)  # here, so that the user does not wait for the copies to be deleted


async def _conclude(turn: Turn, attempts: list[Attempt]) -> None:
    session = turn.session
    attempts.sort(key=lambda each: each.rank)
    header = ["Robot", "Model", "Check", "Change", "Cost", "Time"]
    turn.show(f"\n{columns([header, *(each.row for each in attempts)])}\n")
    best = attempts[0]
    if not best.passed:
        if best.result:
            turn.show("\n".join(best.result.output.splitlines()[-15:]))
        session.report(AiaError(f"No attempt passed `{shorten(turn.args)}`."))
    if not best.names:
        raise AiaError(
            f"{best.robot.name} did best, and changed no file. {best.error or best.account}".strip()
        )
    if session.screen.can_ask and (session.interactive or session.screen.out_width):
        await _offer(turn, best)
    else:
        await _print(turn, best)


async def _print(turn: Turn, best: Attempt) -> None:
    patch = await in_thread(best.proposal.patch)
    turn.show(f"Nothing is applied. This is {best.robot.name}'s diff, for `git apply`.")
    turn.reply(fenced(patch, "diff") if turn.session.screen.out_width else patch, robot=best.robot)


async def _offer(turn: Turn, best: Attempt) -> None:
    session = turn.session
    diff = await in_thread(best.proposal.diff)
    whose = f"{best.robot.name}'s change"
    question = f"Apply {whose}?" if best.passed else f"Apply {whose}, which fails?"
    outcome = "was not applied"
    try:
        if await session.choose(f"{diff}\n{question}", "yn", "n") == "y":
            best.proposal.apply()
            outcome = "is applied"
    except AiaError as error:
        session.report(AiaError(f"Nothing is applied: {error} The diff is kept in {_kept(turn, best)}"))
    verdict = f"{'passes' if best.passed else 'fails'} `{turn.args}`"
    report = f"{whose} to {', '.join(best.names)} {verdict}, and {outcome}."
    turn.reply(f"{best.account}\n\n{report}".strip(), robot=best.robot)


def _kept(turn: Turn, best: Attempt) -> str:
    path = data_dir() / "patches" / f"{turn.id}.patch"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, best.proposal.patch().encode())
    return str(path)
