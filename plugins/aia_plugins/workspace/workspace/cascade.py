"""`cascade CHECK`: the models take the task in their order, in the workspace itself, until CHECK passes."""

from __future__ import annotations

from aia import AiaError, Refused, Robot, Turn, attempt, describe, in_thread, shorten, tagged, unabridged
from aia_plugins.workspace._shared.checks import CHECK_SECONDS, require_a_verdict
from aia_plugins.workspace._shared.review import review

from .changes import readable_diff
from .contract import Contract
from .record.showing import changes_of_turn
from .running import Result, run_command

_MOST_HANDED_OVER_CHARS = 60_000
_FAILURE_LINES = 15
_ACCEPTED = "passes after the work of"
_WITH_EARLIER_WORK = "(The change includes earlier work that was never accepted, and was there at the start.)"

BRIEF = """\
{task}

Make the change in the workspace with your tools. This command must then pass: {check}
A reviewer then reads the diff, and rejects one that weakens the check or does not do the task. \
End with two or three sentences on what you changed and why.

{state}"""

UNTOUCHED = """\
Nothing is changed yet, and the command gives:

{run}"""

TAKE_OVER = """\
A model has tried, and its work is in the files as they stand. Keep what is right, and mend or take \
back the rest. This is the diff so far:

{diff}

The command now gives:

{run}"""


class Cascade:
    """Nothing is taken back between the models, so the turn's one `/undo` covers all of it."""

    def __init__(self, turn: Turn, contract: Contract, check: str) -> None:
        self._turn = turn
        self._contract = contract
        self._check = check
        self._earlier = _unaccepted_turns(turn)
        self._diff = ""
        self._objection = ""
        """Why the last pass did not count."""
        self._unreviewed = ""
        """Why nobody has read the pass that stands."""
        self._flagged: dict[str, str] = {}
        """The objection to each diff that a review has flagged."""

    async def run(self) -> None:
        turn = self._turn
        require_a_verdict(self._check)
        await self._contract.permit(turn.chief.name, self._check, self._contract.workspace.root)
        first = last = await self._run_check()
        self._diff = await self._diff_so_far() if self._earlier else ""
        if turn.resumes and first.passed and self._diff:  # it may have been stopped at its review
            self._objection = await self._objection_to_pass(first)
            if not self._objection:
                return self._conclude(_last_at_work(turn))
        if first.passed and not self._diff:
            turn.session.warn(
                f"`{shorten(self._check)}` passes before any change, so the review must decide."
            )
        for robot in turn.seated:
            await self._work(robot, last)
            last = await self._run_check()
            self._diff = await self._diff_so_far()
            self._objection = await self._objection_to_pass(first) if last.passed else ""
            if last.passed and not self._objection:
                return self._conclude(robot)
            verdict = f"passes, but that does not count. {self._objection}"
            turn.show(
                f"After {robot.name}, the check {verdict if last.passed else f'fails ({last.ending}).'}"
            )
        if not last.passed:
            turn.show("\n".join(last.output.splitlines()[-_FAILURE_LINES:]))
        self._conclude(None)

    async def _run_check(self) -> Result:
        self._turn.session.changes_made += 1  # it is a command like any other
        return await run_command(self._contract.workspace, self._check, CHECK_SECONDS)

    async def _work(self, robot: Robot, last: Result) -> None:
        """A robot that breaks off may have done the work already, so its failure stops nothing."""
        turn = self._turn
        run = tagged("check", last.output.strip(), ending=last.ending)
        state = UNTOUCHED.format(run=run)
        if self._diff:
            cut = "\n[The rest is too long to show.]" * (len(self._diff) > _MOST_HANDED_OVER_CHARS)
            state = TAKE_OVER.format(diff=tagged("diff", self._diff[:_MOST_HANDED_OVER_CHARS] + cut), run=run)
        if self._objection:
            state += f"\n\nThat pass was rejected. {self._objection}"
        brief = BRIEF.format(
            task=turn.prompt, check=self._check, state=turn.session.secrets.hide_from_model(state)
        )
        if error := (await attempt(turn.answer(robot, brief, label=f"{robot.label}:"))).error:
            turn.session.warn(f"{robot.name} failed: {describe(error)}", error)

    async def _diff_so_far(self) -> str:
        """Of private files, and of those that the record has not kept, it has only the names."""
        workspace = self._contract.workspace
        changes, unshown = await changes_of_turn(workspace, self._earlier)
        unshown += [workspace.name_of(each.path) for each in changes if workspace.is_guarded(each.path)]
        shown = [each for each in changes if workspace.name_of(each.path) not in unshown]
        diff = await in_thread(readable_diff, shown, workspace.root) if shown else ""
        if unshown:
            diff += f"\n[Changed too, but private or too large to show: {shorten(', '.join(unshown), 1000)}]"
        return diff.strip("\n")

    async def _objection_to_pass(self, first: Result) -> str:
        turn = self._turn
        if not self._diff:
            if first.passed:
                return "No file has changed."
            self._unreviewed = "only files that Git ignores have changed, if any"
            return ""
        if self._diff in self._flagged:
            return self._flagged[self._diff]
        reading = [
            tool for tool in await turn.session.tools() if tool.read_only and tool.source == "workspace"
        ]
        reviewer = turn.new_robot("Reviewer", model=turn.seated[-1].model).but(tools=reading)
        task = f"{turn.prompt}\n\n{_WITH_EARLIER_WORK}" if self._earlier else turn.prompt
        try:
            [verdict] = await review(reviewer, task, self._check, first, [self._diff], applied=True)
        except AiaError as error:
            if self._flagged or self._earlier:  # what was rejected may still be in it
                return f"It builds on work that was not accepted, and the review failed: {describe(error)}"
            self._unreviewed = f"the review failed: {describe(error).rstrip('.')}"
            return ""
        if verdict.flag:
            self._flagged[self._diff] = f"The reviewer flagged the change. {verdict.flag}"
        return self._flagged.get(self._diff, "")

    def _conclude(self, winner: Robot | None) -> None:
        turn = self._turn
        turn.data["check"] = {
            "passed": bool(winner),
            "model": winner and winner.model,
            "reviewed": bool(winner) and not self._unreviewed,
        }
        if not winner:
            turn.reply(f"No model's work was accepted under `{self._check}`. It stays in the files as it is.")
            undo = "/undo" if turn.session.conversing else "After `aia --continue`, /undo"
            changes = "their changes, a turn at a time" if self._earlier else "all their changes"
            turn.fail(AiaError(f"Every model of the cascade failed. {undo} takes back {changes}."))
            return
        reviewed = (
            f"It is unreviewed, since {self._unreviewed}."
            if self._unreviewed
            else "The review found no fault."
        )
        turn.reply(
            f"`{self._check}` {_ACCEPTED} {winner.name} [{winner.model}]. {reviewed}",
            robot=winner,
        )


def _unaccepted_turns(turn: Turn) -> list[float]:
    """The times of the turns since a cascade failed or was stopped. A cheat of its may still be in place."""
    times: list[float] = []
    check = ""
    for message in unabridged(turn.session.transcript):
        if message.is_question:
            name, _, args = message.mode.partition(" ")
            check = args if name == turn.mode else ""
            times += [message.time] if check or times else []
        elif check and message.text.startswith(f"`{check}` {_ACCEPTED} "):
            times = []
    return times


def _last_at_work(turn: Turn) -> Robot:
    seat = next((each.seat for each in reversed(turn.session.transcript) if each.tool_calls), "")
    return next((robot for robot in turn.seated if robot.member.seat == seat), turn.chief)


async def run(turn: Turn, contract: Contract, check: str) -> None:
    try:
        await Cascade(turn, contract, check).run()
    except AiaError as error:  # to fall back would give an answer that nothing has checked
        raise Refused(str(error)) from error
