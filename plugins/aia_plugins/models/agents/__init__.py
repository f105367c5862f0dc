"""Coding agents as models: `agent/claude`, `agent/codex`, `agent/gemini`, and those of the config file.

The agent thinks, over the Agent Client Protocol, and AIA's own tools do the work, lent to it over MCP.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from aia import (
    Chunk,
    Listener,
    MessageAdded,
    Model,
    Provider,
    Request,
    Session,
    SessionStarted,
    Setting,
    WorkEnded,
    cache_dir,
    hookimpl,
    in_thread,
)

from . import installed
from .recipes import checked_entries

if TYPE_CHECKING:
    from .answering import Answers


class _State:
    """Stays empty, and so costs no import, until an agent is used."""

    def __init__(self) -> None:
        self.answers: Answers | None = None

    async def aclose(self) -> None:
        if self.answers:
            await self.answers.aclose()


def _state(session: Session) -> _State:
    return session.shared("agents", _State)


async def _answers(session: Session) -> Answers:
    state = _state(session)
    if not state.answers:
        # The SDK's import would hold up typing, and the rest of the crew.
        answering = await in_thread(importlib.import_module, f"{__name__}.answering")
        state.answers = state.answers or answering.Answers()
    return state.answers


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    answers = await _answers(session)
    async with aclosing(answers.reply(session, request)) as chunks:
        async for chunk in chunks:
            yield chunk


async def warm_up(session: Session, model: Model) -> None:
    answers = await _answers(session)
    await answers.warm_up(session, model)


def name_those_found(session: Session) -> None:
    """Stands where a default model is asked for, and gives none: only the user may choose to spend a plan."""
    session.shared("agents.announced", lambda: installed.announce(session))


def follow_work(session: Session, event: MessageAdded | WorkEnded) -> None:
    if answers := _state(session).answers:
        answers.follow(session, event)


def sweep(session: Session, _: SessionStarted) -> None:
    if session.root is session and os.path.isdir(cache_dir() / "agents"):
        from .folders import sweep

        sweep()


def _without_variables(agents: dict[str, Any]) -> dict[str, Any]:
    """Of the variables, only those that pass another on are shown."""
    shown = {}
    for name, entry in agents.items():
        passed = {key: value for key, value in entry.get("env", {}).items() if str(value).startswith("${")}
        shown[name] = {**entry, "env": passed} if "env" in entry else entry
    return shown


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "agents",
            dict,
            {},
            "For each coding agent, in the config file only: its command, env and keeps_chats",
            parse=checked_entries,
            without_secrets=_without_variables,
        ),
        Setting(
            "limits.agents_at_once",
            int,
            4,
            "Coding agents that run at once; more wait their turn",
            minimum=1,
            incidental=True,
        ),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, sweep),
        Listener(MessageAdded, follow_work),
        Listener(WorkEnded, follow_work),
    ]


@hookimpl(tryfirst=True)  # or another provider's default model would come before the notice
def aia_providers() -> list[Provider]:
    return [
        Provider(
            "agent",
            stream,
            "agent/NAME or agent/NAME/MODEL is a coding agent on this machine, with its own sign-in",
            prepare=installed.check,
            warm_up=warm_up,
            default_model=name_those_found,
            takes_pdfs=lambda session, model: False,
            personal=True,
            details=installed.listing,
        )
    ]
