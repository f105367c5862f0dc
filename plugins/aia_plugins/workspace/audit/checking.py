"""The check of one finding, and in a sandbox its reproduction."""

from __future__ import annotations

import asyncio
import os
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

from aia import (
    AiaError,
    CommandResult,
    Proposal,
    Robot,
    WorkspaceCopy,
    describe,
    in_thread,
    parallel,
    shorten,
    stop,
    tagged,
)
from aia_plugins.workspace._shared.checks import CHECK_SECONDS

from . import prompts
from .findings import Finding, Reproduction
from .reviewing import room_of, stretches

if TYPE_CHECKING:
    from .audit import Audit

_FAILURE_LINES = 20
_SHORT_CHARS = 12_000


async def check(audit: Audit, finding: Finding, number: int, *, in_copy: bool) -> None:
    """Gives the finding its status. If that fails, it stays unchecked."""
    reviewer = _another_model(audit.reviewers_that_worked, finding, number)
    checker = audit.helper(f"Checker {number}", reviewer, audit.view.tools())
    finding.checked_by = checker.model
    brief = _brief(audit, finding, checker)
    schema = prompts.verdict_schema(merged=len(finding.claims) > 1, with_proof=in_copy)
    try:
        if in_copy:
            await _check_in_copy(audit, finding, checker, brief, schema)
        else:
            _note(finding, await checker.ask(brief, schema))
    except Exception as error:
        if finding.status == "unchecked":
            finding.reason = describe(error)
        else:
            finding.not_reproduced = describe(error)


def _note(finding: Finding, reply: dict[str, Any]) -> None:
    finding.status = reply["verdict"]
    finding.reason = reply["reason"]
    finding.part_with(reply.get("apart", ()))


async def _check_in_copy(
    audit: Audit, finding: Finding, checker: Robot, brief: str, schema: dict[str, Any]
) -> None:
    async with AsyncExitStack() as cleanup:

        async def new_copy() -> WorkspaceCopy:
            return await cleanup.enter_async_context(audit.view.copy())

        own = await new_copy()
        fresh = asyncio.create_task(parallel([new_copy(), new_copy()]))  # they are made while it thinks
        cleanup.push_async_callback(stop, [fresh])
        reply = await checker.but(tools=own.tools()).ask(brief + prompts.REPRODUCE, schema)
        _note(finding, reply)
        if finding.status == "confirmed":
            tests = {os.path.normpath(name.removeprefix(f"{audit.root}/")) for name in reply["test_files"]}
            whole = await own.proposal()
            test, fix = await in_thread(whole.split, tests, reply["inline_test"])
            finding.reproduction = await _reproduced(await fresh, whole, test, fix, reply["command"].strip())
            finding.status = "reproduced"


def _another_model(robots: list[Robot], finding: Finding, number: int) -> Robot:
    """One that did not find it, or else one that did not word it. The number spreads the work."""
    fresh = [robot for robot in robots if robot.model not in finding.models]
    others = [robot for robot in robots if robot.model != finding.lead.model]
    choices = fresh or others or robots
    return choices[number % len(choices)]


def _brief(audit: Audit, finding: Finding, checker: Robot) -> str:
    """With the whole diff if that is short, and otherwise with that of the files that the claims name."""
    diffs = audit.change.diffs
    is_long = sum(map(len, diffs.values())) > _SHORT_CHARS
    named = [name for name in diffs if is_long and any(claim.path == name for claim in finding.claims)]
    shown, *rest = stretches("".join(diffs[name] for name in named or diffs), room_of(checker))
    diff = tagged("diff", shown.rstrip("\n") + "\n[The rest is too long to show.]" * bool(rest))
    if others := [name for name in diffs if named and name not in named]:
        diff += f"\n\nThe change also touches: {shorten(', '.join(others), 2000)}"
    claims = "\n\n".join(claim.quoted(number=number) for number, claim in enumerate(finding.claims, 1))
    brief = prompts.CHECK.format(title=audit.subject.title, claims=claims, diff=diff)
    return audit.sendable(brief + prompts.MERGED * (len(finding.claims) > 1))


async def _reproduced(
    fresh: list[WorkspaceCopy], whole: Proposal, test: Proposal, fix: Proposal, command: str
) -> Reproduction:
    """Raises, with the reason, unless the test fails alone and passes with the fix."""
    if not (command and test.names):
        raise AiaError("The checker wrote no test.")
    if not fix.names:
        raise AiaError("The checker wrote no fix apart from its test.")

    async def run(copy: WorkspaceCopy, proposal: Proposal) -> CommandResult:
        await copy.take(proposal)
        return await copy.run(command, CHECK_SECONDS)

    without, fixed = await parallel(map(run, fresh, (test, whole)))
    if without.passed:
        raise AiaError("The checker's command passes without its fix.")
    if not fixed.passed:
        raise AiaError(f"The checker's test fails with its fix too ({fixed.ending}).")
    failure = "\n".join([*without.output.splitlines()[-_FAILURE_LINES:], f"[{without.ending}]"])
    test_patch, fix_patch = await parallel(map(in_thread, (test.patch, fix.patch)))
    return Reproduction(command, failure, test_patch, fix_patch, whole)
