"""The check of one finding, and in a sandbox its reproduction."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from aia import AiaError, CommandResult, Proposal, Robot, Tool, describe, in_thread, parallel, shorten, tagged
from aia_plugins.workspace._shared.access import CHECK_SECONDS

from . import prompts
from .findings import Finding, Reproduction
from .reviewing import room_of, stretches

if TYPE_CHECKING:
    from .audit import Audit

_FAILURE_LINES = 20


async def check(audit: Audit, finding: Finding, number: int, *, in_copy: bool) -> None:
    """Gives the finding its status. If that fails, it stays unchecked."""
    reviewer = _another_model(audit.reviewers_that_worked, finding, number)
    finding.checked_by = reviewer.model

    async def verdict(tools: Sequence[Tool], more: str, schema: dict[str, Any]) -> dict[str, Any]:
        checker = audit.helper(f"Checker {number}", reviewer, tools)
        reply: dict[str, Any] = await checker.ask(_brief(audit, finding, checker) + more, schema)
        finding.status = reply["verdict"]
        finding.reason = reply["reason"]
        return reply

    try:
        if not in_copy:
            await verdict(audit.view.tools(), "", prompts.VERDICT)
            return
        async with audit.view.copy() as copy:
            reply = await verdict(copy.tools(), prompts.REPRODUCE, prompts.VERDICT_WITH_PROOF)
            if finding.status == "disputed":
                return
            proposal = await copy.proposal()
        finding.reproduction = await _reproduced(
            audit, proposal, reply["command"].strip(), reply["test_files"]
        )
        finding.status = "reproduced"
    except Exception as error:
        if finding.status == "unchecked":
            finding.reason = describe(error)
        else:
            finding.not_reproduced = describe(error)


def _another_model(robots: list[Robot], finding: Finding, number: int) -> Robot:
    """One that did not find it, or else one that did not word it. The number spreads the work."""
    fresh = [robot for robot in robots if robot.model not in finding.models]
    others = [robot for robot in robots if robot.model != finding.lead.model]
    choices = fresh or others or robots
    return choices[number % len(choices)]


def _brief(audit: Audit, finding: Finding, checker: Robot) -> str:
    """With the diffs of the files that the claims name, or else with what fits of the whole."""
    diffs = audit.change.diffs
    named = [name for name in diffs if any(claim.path == name for claim in finding.claims)]
    shown, *rest = stretches("".join(diffs[name] for name in named or diffs), room_of(checker))
    diff = tagged("diff", shown.rstrip("\n") + "\n[The rest is too long to show.]" * bool(rest))
    if others := [name for name in diffs if named and name not in named]:
        diff += f"\n\nThe change also touches: {shorten(', '.join(others), 2000)}"
    claims = "\n\n".join(claim.quoted() for claim in finding.claims)
    return audit.sendable(prompts.CHECK.format(title=audit.subject.title, claims=claims, diff=diff))


async def _reproduced(audit: Audit, whole: Proposal, command: str, test_files: list[str]) -> Reproduction:
    """Raises, with the reason, unless the test fails alone and passes with the fix."""
    tests = {os.path.normpath(name.removeprefix(f"{audit.root}/")) for name in test_files}
    test = await in_thread(whole.only, tests)
    fix = await in_thread(whole.only, set(whole.names) - tests)
    if not (command and test.names):
        raise AiaError("The checker wrote no test.")
    if not fix.names:
        raise AiaError("The checker wrote no fix apart from its test.")

    async def run(proposal: Proposal) -> CommandResult:
        async with audit.view.copy() as copy:
            await copy.take(proposal)
            return await copy.run(command, CHECK_SECONDS)

    without, fixed = await parallel([run(test), run(whole)])
    if without.passed:
        raise AiaError("The checker's test passes without its fix.")
    if not fixed.passed:
        raise AiaError(f"The checker's test fails with its fix too ({fixed.ending}).")
    failure = "\n".join([*without.output.splitlines()[-_FAILURE_LINES:], f"[{without.ending}]"])
    return Reproduction(command, failure, await in_thread(test.patch), await in_thread(fix.patch), whole)
