"""Steering a conversation: /retry, /continue, /undo, /compact, /copy and /edit."""

from __future__ import annotations

from aia import Directive, Listener, Rewound, Service, Session, Summarizer, TurnEnded, hookimpl

from . import compact, last_turn


async def ask_again(session: Session, more: str) -> None:
    from .retry import retry

    await retry(session, more)


async def edit(session: Session, start: str) -> None:
    from . import editor

    await editor.edit(session, start)


def remember(session: Session, event: TurnEnded) -> None:
    last_turn.memory(session).turn = event.turn


def forget(session: Session, event: Rewound) -> None:
    if event.reason not in ("summary", "switch", "reseat", "retry"):
        last_turn.memory(session).turn = None


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "retry",
            "Ask the last message again, with any TEXT added, and replace its answer",
            ask_again,
            usage="[TEXT]",
        ),
        Directive("continue", "Finish an answer that was cut short", last_turn.carry_on, bare=True),
        Directive(
            "undo", "Take back the last message and its answers, or a summary", last_turn.undo, bare=True
        ),
        Directive("copy", "Copy the last answer to the clipboard", last_turn.copy, bare=True),
        Directive(
            "compact",
            "Replace the conversation with a summary, which keeps the most on FOCUS",
            compact.compact,
            usage="[FOCUS]",
        ),
        Directive("edit", "Write a message in $EDITOR", edit, usage="[TEXT]"),
    ]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Summarizer, compact.Summaries())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(TurnEnded, remember),
        Listener(Rewound, forget),
        Listener(TurnEnded, compact.note_full_context),
    ]
