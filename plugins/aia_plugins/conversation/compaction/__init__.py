"""Making room in a model's context: by itself while a robot works with tools, or with /compact."""

from __future__ import annotations

from aia import (
    Directive,
    Listener,
    Message,
    Robot,
    Round,
    RoundPreparer,
    Service,
    Session,
    Setting,
    Summarizer,
    Transcript,
    TurnEnded,
    hookimpl,
)

from . import fullness

_AUTOMATIC = Setting(
    "flags.auto_compact",
    bool,
    True,
    "Sum up the older rounds of a robot with tools once its context is three quarters full",
    ("--auto-compact",),
    "--no-auto-compact",
)


class Compaction:
    async def prepare(self, coming: Round) -> Message | None:
        if not (coming.request.tools and coming.robot.session.settings[_AUTOMATIC.key]):
            return None
        if not (window := fullness.window_if_full(coming)):
            return None
        from .rounds import summary_of_older_rounds

        return await summary_of_older_rounds(coming, window)

    async def summarize(self, robot: Robot, focus: str = "") -> Transcript:
        from .whole import summary_in_place_of_history

        return await summary_in_place_of_history(robot, focus)


async def compact(session: Session, focus: str) -> None:
    from .whole import compact

    await compact(session, focus)


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Replace the conversation with a summary, which keeps the most on FOCUS"
    return [Directive("compact", help, compact, usage="[FOCUS]")]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(RoundPreparer, Compaction()), Service(Summarizer, Compaction())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnEnded, fullness.say_if_nearly_full)]


@hookimpl
def aia_options() -> list[Setting]:
    return [_AUTOMATIC]
