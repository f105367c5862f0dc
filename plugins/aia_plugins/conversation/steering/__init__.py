"""Steering a conversation: /retry, /continue, /undo, /compact, /copy and /edit."""

from __future__ import annotations

from aia import Directive, Listener, Service, Summarizer, TurnEnded, TurnStarted, hookimpl

from . import compact, editor, last_turn


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("retry", "Ask the last message again, and replace its answer", last_turn.retry),
        Directive("continue", "Finish an answer that was cut short", last_turn.carry_on),
        Directive("undo", "Take back the last message and its answers, or a fresh summary", last_turn.undo),
        Directive("copy", "Copy the last answer to the clipboard", last_turn.copy),
        Directive(
            "compact",
            "Replace the conversation with a summary, which keeps the most on FOCUS",
            compact.compact,
            usage="[FOCUS]",
        ),
        Directive("edit", "Write a message in $EDITOR", editor.edit, usage="[TEXT]"),
    ]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Summarizer, compact.Summaries())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnStarted, last_turn.remember), Listener(TurnEnded, compact.note_full_context)]
