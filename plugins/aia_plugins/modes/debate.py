"""/debate: the crew answers, then argues round after round until it agrees."""

from __future__ import annotations

import re

from aia import Mode, Outcome, Robot, Session, Turn, hookimpl, tagged

MOST_ROUNDS = 5
VERY_SIMILAR = 0.85

OPEN = """\
You are {name}, in a debate with {others} whose aim is the best answer to this topic.

{topic}

This is round 1, and nobody has seen another's answer. Take a clear position, give your strongest \
reasons and the evidence for them, and say what would change your mind. Keep it to a few paragraphs, \
in the language of the topic."""

RESPOND = """\
You are {name}, in a debate with {others} whose aim is the best answer to this topic.

{topic}

This is round {number} of at most {most}. The latest answers, yours among them if you gave one:

{answers}

Respond to the others' strongest points, by name. Concede what they got right, and show where they \
are wrong. Change your position for a better argument, never to be agreeable, and do not repeat what \
is settled. Then state where you now stand in a sentence or two.

If no disagreement that matters is left, end with the word CONVERGED on a line of its own. \
Otherwise do not use that word."""


async def debate(turn: Turn) -> None:
    if len(turn.crew) < 2:
        return None
    names = [robot.name for robot in turn.crew]
    turn.show(f"Debate between {', '.join(names)}...")
    latest: dict[str, str] = {}

    async def speak(robot: Robot, number: int) -> str:
        turn.show(f"  Round {number}: {robot.name}...")
        brief = (RESPOND if latest else OPEN).format(
            name=robot.name,
            others=", ".join(name for name in names if name != robot.name),
            topic=tagged("topic", turn.prompt),
            number=number,
            most=MOST_ROUNDS,
            answers="\n\n".join(tagged("answer", text, by=name) for name, text in latest.items()),
        )
        return await robot.ask(brief)

    for number in range(1, MOST_ROUNDS + 1):
        outcomes = await turn.settle(speak(robot, number) for robot in turn.crew)
        turn.carry_on(names, outcomes)
        turn.reply("\n\n".join(map(_entry, names, outcomes)), heading=f"### Round {number}")
        results = dict(zip(names, outcomes, strict=True))
        said = {name: result.value for name, result in results.items() if result.value}
        if said and number > 1 and all(map(agrees, said.values())):
            return turn.show(f"  Converged in round {number}.")
        if said and all(very_similar(latest.get(name, ""), text) for name, text in said.items()):
            return turn.show(f"  Converged in round {number}.\n  The answers have stopped changing.")
        latest |= said | {name: result.partial for name, result in results.items() if result.partial}
    turn.show(f"  No agreement after {MOST_ROUNDS} rounds.")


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


def _entry(name: str, outcome: Outcome[str]) -> str:
    text = outcome.value or f"[FAILED]\n\n{outcome.partial}"
    opens_a_block = re.match(r"\s*(#|```|~~~|[|>]|[-*+] |\d+[.)] )", text)
    return f"**{name}**:" + ("\n\n" if opens_a_block else " ") + text.strip()


def arm(session: Session, args: str) -> str:
    alone = "\nIt takes two robots: with no other, the message is answered normally. See /add_recruit."
    return "Debate mode enabled for next prompt." + (alone if len(session.crew) < 2 else "")


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode("debate", "Have the crew argue over several rounds until it agrees", debate, arm=arm)]
