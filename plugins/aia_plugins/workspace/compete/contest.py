"""The contest: the user's consent, the attempts, and their review."""

from __future__ import annotations

import asyncio

from aia import (
    AiaError,
    CommandResult,
    Turn,
    Workspace,
    WorkspaceCopy,
    describe,
    shorten,
    stop,
)
from aia_plugins.workspace._shared.checks import CHECK_SECONDS
from aia_plugins.workspace._shared.review import review

from .attempts import Attempt, fresh_soon
from .results import conclude, keep_as_drafts


async def hold(turn: Turn, workspace: Workspace) -> None:
    await workspace.permit_copies("/compete")
    count = len(turn.crew)
    async with workspace.copies(count, spare=count + 1) as copies:
        turn.show(f"Competing, each in its own copy: {', '.join(robot.name for robot in turn.crew)}...")
        attempts = [Attempt(turn, robot, copy) for robot, copy in zip(turn.crew, copies, strict=True)]
        try:
            await _run_and_review(turn, copies[0], attempts)
        except asyncio.CancelledError:
            turn.show("Nothing is applied. /drafts has the attempts that ended, and /continue starts again.")
            raise
        finally:  # what was paid for is kept, after Ctrl+C too
            keep_as_drafts(turn, attempts)
    await conclude(turn, sorted(attempts, key=lambda each: each.rank))


async def _run_and_review(turn: Turn, any_copy: WorkspaceCopy, attempts: list[Attempt]) -> None:
    first_run = asyncio.create_task(_check_before(turn, any_copy))
    try:
        await turn.parallel(each.run() for each in attempts)
        untouched, before = await first_run
    finally:
        await stop([first_run])
    # In the order of their size, which says nothing of their authors.
    passing = sorted((each for each in attempts if each.passed and each.patch), key=lambda each: each.size)
    if not passing:
        return
    turn.show("Reviewing what passed...")
    reading = [tool for tool in untouched.tools() if tool.read_only]
    reviewer = turn.new_robot("Reviewer", model=_reviewers_model(attempts)).but(tools=reading)
    try:
        reviews = await review(reviewer, turn.prompt, turn.args, before, [each.diff for each in passing])
    except AiaError as error:  # a spent budget too: the attempts are still worth showing
        turn.session.warn(f"The review failed, so the attempts are unreviewed: {describe(error)}", error)
        return
    for each, its_review in zip(passing, reviews, strict=True):
        each.review = its_review


async def _check_before(turn: Turn, any_copy: WorkspaceCopy) -> tuple[WorkspaceCopy, CommandResult]:
    """A copy with no change, and how the check goes there."""
    untouched = await fresh_soon(any_copy)
    result = await untouched.run(turn.args, CHECK_SECONDS)
    if result.passed:
        turn.session.warn(f"`{shorten(turn.args)}` passes before any change, so it cannot show a task done.")
    return untouched, result


def _reviewers_model(attempts: list[Attempt]) -> str:
    """The chief's, unless it has just failed and another has not."""
    return next((each for each in attempts if not each.error), attempts[0]).robot.model
