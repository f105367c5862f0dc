"""--acp: AIA as an editor's agent, over the Agent Client Protocol.

Nothing else of this package loads, and neither does the protocol's SDK, until the flag is given.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, get_args

from aia import (
    Action,
    Listener,
    PlanEnded,
    PlanStarted,
    Service,
    Session,
    StepAdded,
    StepEnded,
    StepStarted,
    TextFiles,
    ToolStarted,
    hookimpl,
)

if TYPE_CHECKING:
    from .conversation import Conversation

PlanEvent = PlanStarted | StepAdded | StepStarted | StepEnded | PlanEnded


class InEditor:
    conversation: Conversation | None = None
    """It is set only for a session that an editor has opened."""


def in_editor(session: Session) -> InEditor:
    return session.state("acp", InEditor)


async def serve(session: Session, _: str) -> None:
    from .agent import serve

    await serve(session)


def show_plan(session: Session, event: PlanEvent) -> None:
    if conversation := in_editor(session).conversation:
        conversation.plans.hear(event)


def show_start_of_call(session: Session, event: ToolStarted) -> None:
    if conversation := in_editor(session).conversation:
        conversation.calls.started(event.use)


class EditorsFiles:
    async def read(self, session: Session, path: Path) -> str | None:
        conversation = in_editor(session).conversation
        return await conversation.buffers.read(path) if conversation else None

    async def write(self, session: Session, path: Path, text: str) -> bool:
        conversation = in_editor(session).conversation
        return await conversation.buffers.write(path, text) if conversation else False


@hookimpl
def aia_services() -> list[Service]:
    return [Service(TextFiles, EditorsFiles())]


@hookimpl
def aia_listeners() -> list[Listener]:
    for_plans = [Listener(each, show_plan) for each in get_args(PlanEvent)]
    return [Listener(ToolStarted, show_start_of_call), *for_plans]


@hookimpl
def aia_options() -> list[Action]:
    return [Action(("--acp",), "Be an editor's agent, over the Agent Client Protocol", serve)]
