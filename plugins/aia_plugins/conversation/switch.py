"""/model: other models for the same conversation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from aia import (
    AiaError,
    Catalogue,
    Directive,
    Endpoints,
    Incomplete,
    Member,
    Message,
    ProviderError,
    Robot,
    Session,
    Setting,
    Summarizer,
    Transcript,
    describe,
    hookimpl,
    parallel,
)


def _seated(session: Session) -> list[Member]:
    return [member for member in session.crew if member.position is not None]


def _listed(members: list[Member]) -> str:
    return ", ".join(f"{member.model}={member.role}" if member.role else member.model for member in members)


async def model(session: Session, names: str) -> None:
    if names:
        await _switch(session, names)
    members = _seated(session)
    session.show(f"Model{'s' * (len(members) > 1)}: {_listed(members)}")


async def _switch(session: Session, names: str) -> None:
    """All or nothing: after a failure or a cancel, everything is as it was."""
    settings = session.settings
    recruits = session.recruits
    entries = settings["models"]
    source = settings.source("models")
    transcript = session.transcript
    old_crew = _seated(session) if entries or transcript else []
    old_chief = session.robot() if transcript else None
    settings.set("models", names)
    try:
        if not settings["models"]:
            raise AiaError("/model takes models' names, with commas between several.")
        if _seated(session) == old_crew:
            return
        session.recruits = ()
        await session.check_crew()
        await _try_unlisted(session, old_crew)
        if old_chief:
            transcript = await _carried_over(session, old_chief)
    except BaseException:
        session.recruits = recruits
        if source == "chat":
            settings.set("models", entries)
        else:
            settings.unset("models")
        raise
    if transcript is not session.transcript:
        await session.rewind(transcript, "switch")
    if recruits:
        session.notice(f"Dropped from the crew: {', '.join(recruit.name for recruit in recruits)}.")


async def _carried_over(session: Session, old_chief: Robot) -> Transcript:
    way = session.settings["model_switch_history"] or "summarize"
    if way == "clean":
        session.notice("The conversation starts afresh (model_switch_history: clean).")
        return ()
    session.show(f"Switching to {_listed(_seated(session))} (conversation: {way})...")
    if way == "replay":
        return await _replayed(session)
    if way == "keep" or len(session.transcript) == 1:  # one message alone is a summary already
        return session.transcript
    try:
        if summarizer := session.service(Summarizer):
            return await summarizer.summarize(old_chief)
        raise AiaError("No plugin writes summaries.")
    except Exception as error:
        session.warn(
            f"The summary failed: {describe(error)} The conversation is carried over word for word.", error
        )
        return session.transcript


async def _replayed(session: Session) -> Transcript:
    new: Transcript = ()
    for message, answered in _questions(session.transcript):
        robots = [
            session.robot(member).but(tools=(), history=new, attachments=message.attachments)
            for member in (_seated(session) if answered else ())  # a summary is no question
        ]
        try:
            replies = await parallel(robot.ask(message.text) for robot in robots)
        except AiaError as error:
            raise AiaError(f"The replay failed, so nothing is changed: {error}") from error
        new += (message, *map(Robot.message, robots, replies))
    return new


def _questions(transcript: Transcript) -> Iterator[tuple[Message, bool]]:
    """Each of the user's messages, with the words that steered its turn, and whether it was answered."""
    starts = [at for at, message in enumerate(transcript) if message.role == "user" and not message.aside]
    for start, end in pairwise([*starts, len(transcript)]):
        question, *rest = transcript[start:end]
        # Each robot that was at work has a copy.
        steering = {(each.time, each.text): each for each in rest if each.aside == "steering"}
        said = [question, *steering.values()]
        text = "\n\n".join(each.text for each in said)
        files = tuple(file for each in said for file in each.attachments)
        yield question._replace(text=text, attachments=files), any(each.role != "user" for each in rest)


async def _try_unlisted(session: Session, old_crew: list[Member]) -> None:
    """Only a request can tell a misspelt name from a model that is newer than the catalogue."""
    catalogue = session.service(Catalogue)
    endpoints = session.service(Endpoints)
    if not (catalogue and endpoints):
        return
    in_use = {member.model for member in old_crew}
    for name in dict.fromkeys(member.model for member in _seated(session) if member.model not in in_use):
        routed = catalogue.route(session, name)
        if endpoints.protocol(session, routed) and not catalogue.info(session, routed):
            try:
                await session.robot(Member("Check", name)).but(tools=(), history=()).ask("Reply with OK.")
            except ProviderError as error:
                near = catalogue.suggest(session, name)
                raise AiaError(f"The models stay as they were: {error}{near}") from error
            except Incomplete:
                pass  # it answered


def _names(session: Session) -> Iterable[str]:
    complete = session.settings.declared["models"].complete
    return complete(session) if complete else ()


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Show the models, or switch to others"
    return [Directive("model", help, model, usage="[NAME[,NAME…]]", complete=_names)]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "model_switch_history",
            str,
            "summarize",
            "What a new model gets of the conversation: summarize, replay, keep (word for word) or clean",
            choices=("summarize", "replay", "keep", "clean"),
        )
    ]
