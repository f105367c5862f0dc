"""/debate: the crew answers, then argues round after round until it agrees, and the chief concludes."""

from __future__ import annotations

import re

from aia import AiaError, Message, Mode, Outcome, Refused, Robot, Session, Turn, describe, hookimpl, tagged
from aia_plugins.modes._shared.judging import advice_for, as_judge, quoted

MOST_ROUNDS = 5
VERY_SIMILAR = 0.85

TOPIC = """\
You are {name}, in a debate with {others} whose aim is the best answer to this topic.

{topic}"""

OPEN = """\
This is round 1, and nobody has seen another's answer. Take a clear position, give your strongest \
reasons and the evidence for them, and say what would change your mind. Keep it to a few paragraphs, \
in the language of the topic."""

RESPOND = """\
This is round {number} of at most {most}. The latest answers, yours among them if you gave one:

{answers}

Respond to the others' strongest points, by name. Concede what they got right, and show where they \
are wrong. Change your position for a better argument, never to be agreeable, and do not repeat what \
is settled. Then state where you now stand in a sentence or two.

If no disagreement that matters is left, end with the word CONVERGED on a line of its own. \
Otherwise do not use that word."""

CONCLUDE = """\
You took part in a debate on this topic, and now write its conclusion for the user.

{ending} These are the last positions:

{answers}

Give the answer that the debate supports, complete in itself, with any code in its final form and only \
once. Then say what stayed disputed, and who held what, or that nothing did. Judge by the arguments, not by \
whose they were. Follow any language, format or length that the topic asks for."""


class Debater:
    """A robot that keeps the rounds in which it used tools, so that it need not read anything twice."""

    def __init__(self, turn: Turn, robot: Robot) -> None:
        others = ", ".join(each.name for each in turn.crew if each.name != robot.name)
        topic = TOPIC.format(name=robot.name, others=others, topic=tagged("topic", turn.prompt))
        # Every round then starts alike, and reads that start from its provider's cache.
        self.robot = robot.but(history=(*robot.history, Message("user", topic)))
        self.research: list[Message] = []

    async def ask(self, brief: str) -> str:
        steps: list[Message] = []
        answer = await self.robot.ask(brief, steps=steps)
        if any(step.tool_calls for step in steps):
            self.research += steps
            self.robot = self.robot.but(history=(*self.robot.history, *steps), attachments=())
        return answer


async def debate(turn: Turn) -> None:
    if len(turn.crew) < 2:
        turn.show("A debate needs at least two robots (see /add_recruit). Running normally.")
        return
    turn.show(f"Debate between {', '.join(robot.name for robot in turn.crew)}...")
    debaters = {robot.name: Debater(turn, robot) for robot in turn.crew}
    positions: dict[str, str] = {}
    ending = ""
    for number in range(1, MOST_ROUNDS + 1):
        outcomes = await _round(turn, debaters, number, positions)
        whole = {name: outcome.value for name, outcome in outcomes.items() if outcome.value}
        ending = _convergence(number, positions, whole)
        positions |= {name: outcome.partial for name, outcome in outcomes.items() if outcome.partial}
        positions |= whole
        if ending:
            break
    ending = ending or f"No agreement after {MOST_ROUNDS} rounds."
    turn.show("\n" + "\n".join(f"  {line}" for line in ending.split("\n")))
    # The chief concludes, unless it has just failed and another has not.
    concluder = debaters[next(iter(whole), turn.chief.name)]
    answers = (quoted(text, debaters[name].research, by=name) for name, text in positions.items())
    await _conclude(turn, concluder, "\n\n".join(answers), ending)


async def _round(
    turn: Turn, debaters: dict[str, Debater], number: int, positions: dict[str, str]
) -> dict[str, Outcome[str]]:
    """Everyone speaks at once. The entries are then shown in the crew's order."""
    names = list(debaters)

    async def speak(debater: Debater) -> str:
        brief = (RESPOND if positions else OPEN).format(
            number=number,
            most=MOST_ROUNDS,
            answers="\n\n".join(tagged("answer", text, by=name) for name, text in positions.items()),
        )
        return await debater.ask(brief)

    gap = "\n" if positions else ""
    turn.show(gap + "\n".join(f"  Round {number}: {name}..." for name in names))
    earlier = len(turn.drafts)
    outcomes = await turn.settle(map(speak, debaters.values()))
    turn.carry_on(names, outcomes)
    del turn.drafts[earlier:]  # they become answers, and would be saved and exported twice
    title = f"### Round {number}\n"
    for robot, outcome in zip(turn.crew, outcomes, strict=True):
        text = outcome.value or f"[FAILED]\n\n{outcome.partial}".rstrip()
        turn.reply(text, robot=robot, heading=f"{title}{robot.label}:")
        if outcome.error:
            turn.answers[-1].error = turn.session.secrets.redact(describe(outcome.error))
        title = ""
    return dict(zip(names, outcomes, strict=True))


def _convergence(number: int, before: dict[str, str], now: dict[str, str]) -> str:
    """Why the debate ends with this round, or '' if it goes on."""
    if now and number > 1 and all(map(agrees, now.values())):
        return f"Converged in round {number}."
    if now and all(very_similar(before.get(name, ""), text) for name, text in now.items()):
        return f"Converged in round {number}.\nThe answers have stopped changing."
    return ""


async def _conclude(turn: Turn, debater: Debater, answers: str, ending: str) -> None:
    robot = await as_judge(debater.robot)
    brief = CONCLUDE.format(ending=ending, answers=answers) + advice_for(robot)
    try:
        await turn.answer(robot, brief, label=f"### Conclusion\n{robot.label}:", final=True)
    except AiaError as error:  # to fall back would pass off fresh answers as the debate's result
        raise Refused(f"The debate's conclusion failed: {error}") from error


def agrees(answer: str) -> bool:
    """Whether its last CONVERGED is said outright, and not denied or made to depend on something."""
    text = re.sub(r"[*_`\"“”]", " ", answer)
    before, word, after = text.rpartition("CONVERGED")
    if not word:
        return re.search(r"(?im)^ *+converged[ .!]*+$", text) is not None
    clause = re.split(r"[.!?:;,\n—]| - ", before[-200:])[-1]
    denied = re.search(r"(?i)\b(not|no|non|never|cannot|if|until|unless|whether)\b|n['’]t\b|\w$", clause)
    return not (denied or re.match(r"(?i)\w|[ :=?]++(no|not|false)\b| *\?", after))


def very_similar(earlier: str, later: str) -> bool:
    from difflib import SequenceMatcher

    # Chinese and Japanese have no spaces, so there each character counts as a word.
    before, now = (re.findall(r"[\u3040-\u9fff]|\w+", text.casefold()) for text in (earlier, later))
    match = SequenceMatcher(None, before, now)
    return bool(earlier) and match.quick_ratio() >= VERY_SIMILAR and match.ratio() >= VERY_SIMILAR


def arm(session: Session, args: str) -> str:
    alone = "\nIt takes two robots: with no other, the message is answered normally. See /add_recruit."
    return "Debate mode enabled for next prompt." + (alone if len(session.crew) < 2 else "")


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode("debate", "Have the crew argue over several rounds, then conclude", debate, arm=arm)]
