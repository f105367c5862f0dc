"""How full a model's context is, and how large it has turned out to be."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from aia import Message, Model, Round, Session, TurnEnded, model_info

_BYTES_PER_TOKEN = 4
_TOKENS_PER_FILE = 1000
_FULL = 0.75
_WORTH_A_NOTICE = 0.85


class Window(NamedTuple):
    """A context that needs room. Both sizes are in tokens."""

    size: int
    used: int


def guessed_tokens(messages: Iterable[Message]) -> int:
    tokens = 0
    for message in messages:
        calls = "".join(call.name + call.arguments for call in message.tool_calls)
        tokens += _tokens_in(message.text + calls) + len(message.attachments) * _TOKENS_PER_FILE
    return tokens


def _tokens_in(text: str) -> int:
    """By bytes, since a character of Chinese costs about three times what a letter of English does."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN


def window_if_full(coming: Round) -> Window | None:
    session = coming.robot.session
    model = coming.request.model
    if coming.refusal:
        # The larger figure, since a window that is taken for too small would be emptied too soon.
        used = max(_tokens(coming), _guess(coming))
        # A file may be refused for its bytes, and its tokens are not known. So that tells of no window.
        if not any(message.attachments for message in coming.request.messages):
            refused_at = _refusals(session)
            refused_at[model] = min(used, refused_at.get(model, used))
        return Window(min(used, window_size(session, model) or used), used)
    size = window_size(session, model)
    if size and (used := _tokens(coming)) >= _FULL * size:
        return Window(size, used)
    return None


def window_size(session: Session, model: Model) -> int | None:
    info = model_info(session, model)
    learned = _refusals(session).get(model)
    if learned:  # it is partly a guess, which the server's own counts put right
        taken = (each.usage.input for each in session.ledger if each.usage and each.model == model)
        learned = max(learned, max(taken, default=0))
    return min(filter(None, (info and info.context, learned)), default=None)


def _refusals(session: Session) -> dict[Model, int]:
    """The smallest request that each model has refused. Its window is smaller, whatever is listed."""
    return session.shared("compaction.refusals", dict)


def _tokens(coming: Round) -> int:
    """The server's own count of the last request and its reply, and a guess at what has come since."""
    if not (coming.usage and coming.usage.input):
        return _guess(coming)
    since = takewhile(lambda message: message.role != "assistant", reversed(coming.seen))
    return coming.usage.input + coming.usage.output + guessed_tokens(since)


def _guess(coming: Round) -> int:
    request = coming.request
    tools = json.dumps(
        [(tool.name, tool.description, tool.parameters) for tool in request.tools], default=str
    )
    return _tokens_in(request.system + tools) + guessed_tokens(request.messages)


def say_if_nearly_full(session: Session, event: TurnEnded) -> None:
    if not (session.interactive or event.turn.chief.history):
        return
    for model, usage in {request.model: request.usage for request in event.turn.requests}.items():
        size = window_size(session, model)
        if usage and size and usage.input + usage.output >= _WORTH_A_NOTICE * size:
            share = min(1, (usage.input + usage.output) / size)
            session.notice(
                f"The conversation fills {share:.0%} of {model.name}'s context. /compact shortens it."
            )
