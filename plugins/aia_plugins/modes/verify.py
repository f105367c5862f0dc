"""/verify: two robots answer without seeing each other, and a third reconciles them."""

from __future__ import annotations

import re
from itertools import cycle, islice

from aia import AiaError, Member, Message, Mode, Robot, Session, Setting, Turn, hookimpl, tagged
from aia_plugins.modes._shared.judging import advice_for, as_judge, quoted

ANSWER = """\
Your answer will be checked against another that is written independently, so being right matters \
more than being complete. Give the reasoning or evidence behind each claim that the answer rests on, \
and say plainly where you are unsure. If the question assumes something false, say so."""

DERIVE = "Work the answer out from first principles, and try it on an edge case before you commit to it."

RECONCILE = """\
Two assistants answered this question independently.

{question}

{answers}

Check both yourself. They can share a mistake, so agreement is evidence, not proof. \
Where they differ, work out which is right instead of splitting the difference.

The user has seen neither answer. Write, in the language of the question:
1. The final answer, complete in itself.
2. Where the two agreed, in a line or two.
3. Where they disagreed and how you settled it, or that they did not.
4. Anything that is still uncertain, and how the user could check it."""


async def verify(turn: Turn) -> None:
    first, second, third = _three_members(turn)
    answerers = [
        _as(turn, first, "Verifier 1", ANSWER),
        _as(turn, second, "Verifier 2", f"{ANSWER} {DERIVE}"),
    ]
    if turn.args:
        answerers = _temperatures_apart(answerers, _gap(turn.args))
    turn.show("Running verification (2 independent + reconciliation)...")
    answers = await turn.parallel(_answer(turn, robot, number) for number, robot in enumerate(answerers, 1))
    reconciler = await as_judge(_as(turn, third, "Reconciler"))
    brief = RECONCILE.format(question=tagged("question", turn.prompt), answers="\n\n".join(answers))
    await turn.answer(reconciler, brief + advice_for(reconciler), final=True)


async def _answer(turn: Turn, robot: Robot, number: int) -> str:
    """Its answer, as the reconciler reads it."""
    steps: list[Message] = []
    return quoted(await robot.ask(turn.prompt, steps=steps), steps, number=number)


def _three_members(turn: Turn) -> list[Member]:
    """Three of the crew, on as many different models as it has."""
    by_model: dict[str, Member] = {}
    for robot in turn.seated:
        by_model.setdefault(robot.model, robot.member)
    return list(islice(cycle(by_model.values()), 3))


def _as(turn: Turn, member: Member, name: str, instructions: str = "") -> Robot:
    return turn.robot(Member(name, member.model, member.role, instructions))


def _starts_with_number(words: str) -> bool:
    return re.fullmatch(r"[-+]?[\d.,]+", words.split()[0]) is not None


def _gap(args: str) -> float:
    try:
        return float(Setting("gap", float, None, "", minimum=0, maximum=2).convert(args))
    except ValueError:
        raise AiaError(
            "Usage: /verify [N], where N is a gap in temperature from 0 to 2. "
            "Send the question as the next message."
        ) from None


def _temperatures_apart(robots: list[Robot], gap: float) -> list[Robot]:
    middle = robots[0].sampling.get("temperature", 0.5)
    highest = 1 if max(middle, gap) <= 1 else 2  # some providers stop at 1
    low = max(0, min(middle - gap / 2, highest - gap))
    return [robot.but(temperature=round(low + n * gap, 6)) for n, robot in enumerate(robots)]


def arm(session: Session, args: str) -> str:
    apart = f" The temperatures will be {_gap(args):g} apart." if args else ""
    return f"Verification mode enabled for next prompt.{apart}"


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Get two independent answers, then a reconciled one; N sets their temperatures apart"
    return [
        Mode("verify", help, verify, usage="[N]", title="Verification", arm=arm, is_args=_starts_with_number)
    ]
