"""A turn as data for programs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from aia.kit.accounting import total_price, total_usage

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.engine.turn import Turn
    from aia.spec.events import RequestEnded
    from aia.spec.messages import Draft, Source


def turn_json(turn: Turn) -> dict[str, Any]:
    """The fields that `--json` prints for a turn."""
    return {
        "answer": turn.text or None,
        "answers": [
            {"robot": answer.robot, "model": answer.model, "text": answer.text, "error": answer.error or None}
            for answer in turn.answers
        ],
        "drafts": [draft_json(turn.session, draft) for draft in turn.drafts],
        "sources": [source_json(source) for source in dict.fromkeys(turn.sources)],
        "error": turn.error or None,
        "usage": _tokens(turn.requests),
        **_cost(turn.session, turn.requests),
        **turn.data,
    }


def draft_json(session: Session, draft: Draft) -> dict[str, Any]:
    return {
        "robot": draft.robot,
        "model": draft.model,
        "text": draft.text,
        "error": draft.error or None,
        **_cost(session, draft.requests),
    }


def source_json(source: Source) -> dict[str, Any]:
    return {name: value for name, value in source._asdict().items() if value}


def _tokens(requests: Sequence[RequestEnded]) -> dict[str, int] | None:
    usage = total_usage(requests)
    if usage is None:
        return None
    return {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
    }


def _cost(session: Session, requests: Sequence[RequestEnded]) -> dict[str, Any]:
    dollars = total_price(session, requests)
    fields: dict[str, Any] = {"cost": None if dollars is None else round(dollars, 9)}
    if plans := sorted({request.plan for request in requests if request.plan}):
        fields["plans"] = plans
    return fields
