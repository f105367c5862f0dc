"""/spawn: a specialist, who does not join the crew, answers the message."""

from __future__ import annotations

import re

from aia import (
    Mode,
    Plan,
    Recruit,
    Refused,
    Session,
    Step,
    Turn,
    describe,
    hookimpl,
    schema_of,
    shorten,
    tagged,
)

MOST_KEPT = 5

CHOOSE = """\
Decide which one specialist is best placed to answer this message. Do not answer it.

{message}

Give the role as one to three words in snake_case, such as tax_attorney. Write the specialist's \
system prompt in the second person: its expertise, how an expert in that field approaches a question, \
and the mistakes it watches for. The specialist may be kept for later questions, so describe the \
field and not this message.{kept}"""

SPECIALIST = {"role": "One to three words in snake_case", "instructions": "The specialist's system prompt"}

OF_TYPE = """\
You are a {type} specialist. Answer as a senior practitioner would: be specific, name the risks and \
trade-offs that a non-specialist would miss, and say when a question lies outside your field."""


async def spawn(turn: Turn) -> None:
    specialist = _described(turn.session, turn.args) if turn.args else await _chosen(turn)
    try:
        await _consult(turn, specialist)
    except Exception as error:
        if specialist.inherits:
            raise
        # To fall back would send the message to models that the user did not choose for it.
        raise Refused(f"{specialist.name} [{specialist.model}] failed: {describe(error)}") from error


async def _consult(turn: Turn, specialist: Recruit) -> None:
    member = await specialist.member(turn.session)
    kept = _kept(turn.session)
    kept.pop(member.name.lower(), None)
    kept[member.name.lower()] = specialist
    if len(kept) > MOST_KEPT:
        del kept[next(iter(kept))]

    turn.show(f"Specialist '{member.name}' responding...")
    step = Step(turn.prompt, member.name)
    async with Plan(turn.session, "spawn", turn.prompt, [step]) as plan, plan.doing(step):
        step.result = await turn.answer(turn.robot(member), final=True)


def _kept(session: Session) -> dict[str, Recruit]:
    """The specialists by name, with the longest unused first."""
    return session.state("spawn", dict)


def _described(session: Session, words: str) -> Recruit:
    """From the full form, or from a type such as `security_expert` or `tax attorney`."""
    asked = Recruit.parse(session, words)
    is_sentence = len(words.split()) > 4 or words.endswith(".") or asked.prompt.lower().startswith("you ")
    if asked.model or asked.skills or is_sentence:
        return asked
    return _of_role(session, words, OF_TYPE.format(type=words))


async def _chosen(turn: Turn) -> Recruit:
    turn.show("Determining specialist type...")
    names = ", ".join(specialist.name for specialist in _kept(turn.session).values())
    kept = f"\n\nIf one of these earlier specialists fits, give its role exactly: {names}." if names else ""
    brief = CHOOSE.format(message=tagged("message", turn.prompt), kept=kept)
    choice = await turn.chief.ask(brief, schema_of(SPECIALIST))
    role = shorten(choice["role"], 40).lower()
    return _of_role(turn.session, role, choice["instructions"].strip() or OF_TYPE.format(type=role))


def _of_role(session: Session, role: str, instructions: str) -> Recruit:
    name = re.sub(r"[^\w-]+", "_", role).strip("_-")
    return _kept(session).get(name.lower()) or Recruit(name, prompt=instructions)


async def arm(session: Session, args: str) -> str:
    if not args:
        return "Spawn mode enabled (auto-detect) for next prompt."
    member = await _described(session, args).member(session)
    return f"Spawn mode enabled ({member.name} specialist, {member.model}) for next prompt."


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Have a specialist answer: one that the chief picks, one of a TYPE, or one that you describe"
    return [Mode("spawn", help, spawn, usage="[TYPE | NAME MODEL [skill:ID] PROMPT]", arm=arm)]
