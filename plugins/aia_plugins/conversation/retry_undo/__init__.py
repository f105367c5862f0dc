"""What can be done with the last turn: /retry, /continue, /undo, /redo, /copy and /edit."""

from __future__ import annotations

from aia import Directive, Listener, Rewound, Session, TurnEnded, hookimpl

from . import last_turn, undo


async def ask_again(session: Session, more: str) -> None:
    from .retry import retry

    await retry(session, more)


async def go_on(session: Session, _: str) -> None:
    if last_turn.unanswered(session) or last_turn.is_bare_question(session.transcript):
        await ask_again(session, "")
    else:
        await session.go_on()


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
        Directive("continue", "Go on with an answer or a job that was stopped", go_on, bare=True),
        Directive("undo", "Take back the last message and its answers, or a summary", undo.undo, bare=True),
        Directive("redo", "Take back an /undo, with its files", undo.redo, bare=True),
        Directive("copy", "Copy the last answer to the clipboard", last_turn.copy, bare=True),
        Directive("edit", "Write a message in $EDITOR", edit, usage="[TEXT]"),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(TurnEnded, remember),
        Listener(Rewound, forget),
        Listener(TurnEnded, undo.note_answer),
        Listener(Rewound, undo.note_rewind),
    ]
