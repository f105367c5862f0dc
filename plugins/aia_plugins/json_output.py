"""--json: one object a turn, for programs."""

from __future__ import annotations

import json

from aia import Catalogue, Listener, Session, Setting, Turn, TurnEnded, TurnStarted, hookimpl


def hold_answers(session: Session, event: TurnStarted) -> None:
    event.turn.quiet |= session.settings["output.json"]


def _usage(turn: Turn) -> dict[str, int] | None:
    reported = [request.usage for request in turn.requests if request.usage]
    if len(reported) < len(turn.requests):
        return None
    tokens_in, tokens_out = sum(usage.input for usage in reported), sum(usage.output for usage in reported)
    return {"input_tokens": tokens_in, "output_tokens": tokens_out, "total_tokens": tokens_in + tokens_out}


def _cost(session: Session, turn: Turn) -> float | None:
    catalogue = session.service(Catalogue)
    costs = [
        catalogue.cost(session, r.model, r.usage) if catalogue and r.usage else None for r in turn.requests
    ]
    return None if None in costs else round(sum(filter(None, costs)), 9)


def print_object(session: Session, event: TurnEnded) -> None:
    if not session.settings["output.json"]:
        return
    turn = event.turn
    result = {
        "answer": turn.text or None,
        "answers": [
            {"robot": answer.robot, "model": answer.model, "text": answer.text, "error": answer.error or None}
            for answer in turn.answers
        ],
        "error": turn.error or None,
        "usage": _usage(turn),
        "cost": _cost(session, turn),
    }
    session.screen.write(json.dumps(result))


@hookimpl
def aia_options() -> list[Setting]:
    return [Setting("output.json", bool, False, "Print one JSON object a turn", ("--json",), "--no-json")]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnStarted, hold_answers), Listener(TurnEnded, print_object)]
