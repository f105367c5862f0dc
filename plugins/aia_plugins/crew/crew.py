"""Changing the crew in a chat: by directive, or by the chief's own tools."""

from __future__ import annotations

from typing import Any

from aia import (
    AiaError,
    Directive,
    Member,
    Message,
    Recruit,
    Roles,
    Session,
    Tool,
    ToolSource,
    ToolUse,
    Transcript,
    columns,
    hookimpl,
    shorten,
)

_DESCRIPTION = "NAME [PROVIDER/MODEL | -] [skill:ID[,ID]] [PROMPT]"


async def recruit(session: Session, asked: Recruit) -> str:
    def check_name() -> None:
        if asked.name.lower() == "crew":
            raise AiaError("'crew' cannot be a name: @crew means everyone.")
        if asked.name.lower() in _names(session):
            raise AiaError(f"The crew already has a robot named '{asked.name}'. /reskill changes it.")

    check_name()
    member = await asked.member(session)
    check_name()  # the chief's calls run at once
    session.recruits += (member,)
    return f"Recruited '{member.name}' into the crew ({member.model})."


async def reskill(session: Session, asked: Recruit) -> str:
    old = _crewmate(session, asked.name, "reskilled")
    model = old.model if asked.inherits else asked.model
    new = await asked._replace(name=old.name, model=model).member(session)
    if old.position is None:
        session.recruits = tuple(new if member.name == old.name else member for member in session.recruits)
    elif new.model == old.model:
        models = list(session.settings["models"])
        models[old.position] = {**models[old.position], "instructions": new.instructions}
        session.settings.set("models", models, "chat")
    else:
        raise AiaError(f"{old.name} is named for its model, which only /model changes.")
    return f"Reskilled '{new.name}' ({new.model})."


async def drop(session: Session, name: str) -> None:
    member = _crewmate(session, _needed(name, "/drop_recruit NAME"), "dropped")
    if member.position is None:
        session.recruits = tuple(each for each in session.recruits if each is not member)
    else:
        await _unseat(session, member, member.position)
    session.show(f"Dropped '{member.name}' from the crew.")


async def _unseat(session: Session, member: Member, position: int) -> None:
    """The robots behind it move up a seat, and take their answers with them."""
    before = session.crew
    models = list(session.settings["models"])
    del models[position]
    session.settings.set("models", models, "chat")
    seats = {member.seat: f"former {member.name}"}
    for old, new in zip(before[position + 1 :], session.crew[position:], strict=True):
        seats[old.seat] = new.seat
        if new.name != old.name:
            session.notice(f"{old.name} is now called {new.name}.")

    def moved(message: Message) -> Message:
        return message._replace(seat=seats[message.seat]) if message.seat in seats else message

    def reseated(transcript: Transcript) -> Transcript:
        return tuple(map(moved, transcript))

    checkpoints = tuple(each._replace(transcript=reseated(each.transcript)) for each in session.checkpoints)
    await session.rewind(reseated(session.transcript), "reseat", checkpoints)


def list_robots(session: Session, _: str) -> None:
    library = session.service(Roles)
    rows = []
    for member in session.crew:
        rank = {0: "chief", None: "recruit"}.get(member.position, "")
        roles = ", ".join(library.roles(session, member)) if library else member.role
        about = shorten(member.about, 50)
        notes = "; ".join(filter(None, (rank, roles and f"role: {roles}", about)))
        rows.append((member.name, f"@{member.name.lower()}", member.model, notes))
    session.show(f"Crew ({len(rows)}):\n{columns(rows, '  ')}")


def _names(session: Session) -> list[str]:
    return [member.name.lower() for member in session.crew]


def _crewmate(session: Session, name: str, done: str) -> Member:
    name = name.removeprefix("@")
    crew = session.crew
    member = next((each for each in crew if each.name.lower() == name.lower()), None)
    if member is None:
        raise AiaError(
            f"No robot is named '{shorten(name)}'. The crew: {', '.join(each.name for each in crew)}."
        )
    if member.position == 0:
        raise AiaError(f"{member.name} is the chief, and cannot be {done}.")
    return member


def _needed(args: str, usage: str) -> str:
    if not args:
        raise AiaError(f"Usage: {usage}")
    return args


async def recruit_typed(session: Session, args: str) -> None:
    asked = Recruit.parse(session, _needed(args, f"/add_recruit {_DESCRIPTION}"))
    session.show(await recruit(session, asked))


async def reskill_typed(session: Session, args: str) -> None:
    asked = Recruit.parse(session, _needed(args, f"/reskill {_DESCRIPTION}"))
    session.show(await reskill(session, asked))


def _asked(use: ToolUse) -> Recruit:
    given = {key: value for key, value in use.arguments.items() if value is not None}
    skills = given.pop("skills", [])
    texts = isinstance(skills, list) and all(isinstance(text, str) for text in [*given.values(), *skills])
    if not texts or "name" not in given or given.keys() - {"name", "model", "prompt"}:
        raise AiaError(
            "Bad arguments. Give name, and optionally model and prompt as text and skills as a list."
        )
    return Recruit(skills=tuple(skills), **given)


def chiefs_tools(session: Session) -> list[Tool]:
    fields = {
        "name": {"type": "string", "description": "One word, by which the user mentions it as @name"},
        "prompt": {"type": "string", "description": "Its system prompt, in the second person"},
        "skills": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Ids of skills that the user has",
        },
        "model": {"type": "string", "description": "PROVIDER/MODEL. Leave it out unless the user names one"},
    }
    schema: dict[str, Any] = {"type": "object", "properties": fields, "required": ["name"]}
    adds = "Add a robot to the crew. From the next message on, it answers when mentioned and joins in modes."
    changes = f"Replace the skills and system prompt of a crewmate. The crew: {', '.join(_names(session))}."
    return [
        Tool("recruit", adds, schema, lambda use: recruit(use.session, _asked(use)), chief_only=True),
        Tool("reskill", changes, schema, lambda use: reskill(use.session, _asked(use)), chief_only=True),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    def crewmates(session: Session) -> list[str]:
        return _names(session)[1:]

    return [
        Directive("robots", "List the crew: names, models and roles", list_robots, bare=True),
        Directive("add_recruit", "Add a robot to the crew", recruit_typed, ("add",), _DESCRIPTION),
        Directive("drop_recruit", "Take a robot out of the crew", drop, ("drop",), "NAME", crewmates),
        Directive(
            "reskill", "Replace a robot's skills and prompt", reskill_typed, (), _DESCRIPTION, crewmates
        ),
    ]


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("crew", chiefs_tools, on_request=True)]
