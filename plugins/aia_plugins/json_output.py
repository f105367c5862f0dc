"""--json: one object a turn, for programs."""

from __future__ import annotations

import json

from aia import (
    Listener,
    Session,
    Setting,
    Turn,
    TurnEnded,
    TurnStarted,
    hookimpl,
    total_price,
    total_usage,
)


def hold_answers(session: Session, event: TurnStarted) -> None:
    event.turn.quiet |= session.settings["output.json"]


def _tokens(turn: Turn) -> dict[str, int] | None:
    if (usage := total_usage(turn.requests)) is None:
        return None
    return {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
    }


def print_object(session: Session, event: TurnEnded) -> None:
    if not session.settings["output.json"]:
        return
    turn = event.turn
    dollars = total_price(session, turn.requests)
    result = {
        "answer": turn.text or None,
        "answers": [
            {"robot": answer.robot, "model": answer.model, "text": answer.text, "error": answer.error or None}
            for answer in turn.answers
        ],
        "error": turn.error or None,
        "usage": _tokens(turn),
        "cost": None if dollars is None else round(dollars, 9),
    }
    session.screen.write(json.dumps(result))


@hookimpl
def aia_options() -> list[Setting]:
    return [Setting("output.json", bool, False, "Print one JSON object a turn", ("--json",), "--no-json")]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnStarted, hold_answers), Listener(TurnEnded, print_object)]
