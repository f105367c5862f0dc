"""Showing the attempts, and applying or printing one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from textwrap import indent

from aia import AiaError, Draft, Turn, columns, cost_in_words, counted, fenced, shorten, write_whole

from . import patch_file
from .attempts import Attempt

_FAILURE_LINES = 15


def keep_as_drafts(turn: Turn, attempts: list[Attempt]) -> None:
    """Adds to each robot's draft what became of its attempt, and its patch."""
    by_name = {each.robot.name: each for each in attempts if each.patch}

    def completed(draft: Draft) -> Draft:
        if not (its := by_name.pop(draft.robot, None)):
            return draft
        parts = [draft.text, f"Check: {_check(its)}.", *_doubts(its), fenced(its.patch, "diff")]
        return draft._replace(text="\n\n".join(filter(None, parts)))

    turn.drafts[:] = map(completed, turn.drafts)


async def conclude(turn: Turn, attempts: list[Attempt]) -> None:
    """`attempts` come from the best down."""
    session = turn.session
    _show(turn, attempts)
    best = attempts[0]
    if not best.passed:
        if best.result:
            turn.show("\n".join(best.result.output.splitlines()[-_FAILURE_LINES:]))
        session.report(AiaError(f"No attempt passed `{shorten(turn.args)}`."))
    changed = {str(number): each for number, each in enumerate(attempts, 1) if each.patch}
    if changed and session.screen.can_ask and (session.interactive or session.screen.out_width):
        await _offer(turn, changed)
    elif best.patch:
        _print(turn, best)
    else:
        raise AiaError(f"{best.robot.name} did best, and changed no file.")


def _show(turn: Turn, attempts: list[Attempt]) -> None:
    header = ["#", "Robot", "Model", "Check", "Change", "Review", "Cost", "Time"]
    rows = [[str(number), *_row(turn, each)] for number, each in enumerate(attempts, 1)]
    turn.show(f"\n{columns([header, *rows])}\n")
    for number, each in enumerate(attempts, 1):
        lines = [f"{number}. {each.robot.name}: {shorten(each.account, 600) or '(It gave no account.)'}"]
        lines += [indent(doubt, "   ") for doubt in _doubts(each)]
        turn.show("\n".join(lines))
    turn.show("")


def _row(turn: Turn, its: Attempt) -> list[str]:
    change = "none"
    if its.proposal and its.patch:
        files = counted(len(its.proposal.names), "file")
        change = f"+{its.proposal.added} -{its.proposal.removed} in {files}"
    review = "-"
    if its.passed and its.patch:
        review = "FLAGGED" if its.flag else "sound" if its.review else "unreviewed"
    cost = cost_in_words(turn.session, [each for each in turn.requests if each.robot == its.robot.name])
    return [its.robot.name, its.robot.model, _check(its), change, review, cost, f"{its.seconds:.1f}s"]


def _check(its: Attempt) -> str:
    if its.result is None:
        return "not run"
    return "passed" if its.passed else f"failed ({its.result.ending})"


def _doubts(its: Attempt) -> list[str]:
    """What the user should know before taking it."""
    doubts = []
    if its.flag:
        doubts.append(f"Flagged: {its.flag}")
    if its.proposal and its.in_own_copy and its.in_own_copy.passed and not its.passed:
        doubts.append("The check succeeds in its own copy, but not in a fresh one with its patch.")
        if its.proposal.left_out:
            names = shorten(", ".join(its.proposal.left_out), 200)
            doubts.append(f"The patch leaves out what is ignored by Git or private: {names}")
    return doubts


def _print(turn: Turn, best: Attempt) -> None:
    session = turn.session
    if best.flag:
        session.report(AiaError(f"The best attempt is flagged. {best.flag}"))
    turn.show(f"Nothing is applied. This is {best.robot.name}'s diff, for `git apply`.")
    turn.reply(fenced(best.patch, "diff") if session.screen.out_width else best.patch, robot=best.robot)


async def _offer(turn: Turn, attempts: dict[str, Attempt]) -> None:
    """Shows one diff after another, by the attempts' numbers, until the user says yes or no."""
    answer: str | None = next(iter(attempts))
    while answer in attempts:
        shown = attempts[answer]
        others = [number for number in attempts if number != answer]
        caveat = ", which fails" if not shown.passed else ", which is flagged" if shown.flag else ""
        hint = " A number shows that attempt." if others else ""
        question = f"{shown.diff}\nApply {shown.robot.name}'s change{caveat}?{hint}"
        with _kept_meanwhile(turn, shown):
            answer = await turn.session.choose(question, ["y", "n", *others], "n")
    if answer != "y":  # the conversation is then told of the best, and not of the last that was read
        shown = next(iter(attempts.values()))
    applied = answer == "y" and await _apply(turn, shown)
    assert shown.proposal
    report = (
        f"{shown.robot.name}'s change to {shorten(', '.join(shown.proposal.names), 500)} "
        f"{'passes' if shown.passed else 'fails'} `{turn.args}`, "
        f"and {'is applied' if applied else 'was not applied'}."
    )
    turn.reply("\n\n".join(filter(None, [shown.account, *_doubts(shown), report])), robot=shown.robot)


async def _apply(turn: Turn, chosen: Attempt) -> bool:
    assert chosen.proposal
    try:
        await chosen.proposal.apply()
    except AiaError as error:
        turn.session.report(AiaError(f"Nothing is applied: {error} The diff is in {_keep(turn, chosen)}"))
        return False
    return True


@contextmanager
def _kept_meanwhile(turn: Turn, shown: Attempt) -> Iterator[None]:
    """A question may wait for hours, and a kill would lose the drafts. A full disk must not stop it."""
    with suppress(OSError):
        _keep(turn, shown)
    try:
        yield
    finally:
        with suppress(OSError):
            patch_file(turn.time).unlink()


def _keep(turn: Turn, chosen: Attempt) -> str:
    """Returns where the patch is. A chat that is not saved leaves no file, since nothing would erase it."""
    if not turn.session.settings["flags.save"]:
        return "/drafts"
    path = patch_file(turn.time)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, chosen.patch.encode())
    return str(path)
