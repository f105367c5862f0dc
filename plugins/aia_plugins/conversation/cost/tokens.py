"""The most tokens that a request's input can hold."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from aia import (
    AiaError,
    Attachment,
    Message,
    Model,
    Request,
    Session,
    TokenCounter,
    in_thread,
    isolated,
    model_info,
)

_AROUND_A_MESSAGE = 10
_AROUND_TOOLS = 600  # providers add instructions of their own for tools and schemas
_LARGEST_CONTEXT = 2_000_000
_SMALL_PICTURE = 5000
_LARGE_PICTURE = 17_000
_PICTURE_ON_4O_MINI = 50_000  # it counts 33 times as many, at a lower price
_SCALE_PICTURES_DOWN = ("claude", "gpt-4", "gemini")


class Counted(NamedTuple):
    """An earlier request, with its server's count of the input."""

    request: Request
    tokens: int


async def at_most(session: Session, request: Request, earlier: Iterable[Counted]) -> int:
    """A token for each byte, which no tokenizer exceeds. What a server has counted before is known."""
    shared, tokens = _best_start(request, earlier)
    for message in request.messages[shared:]:
        tokens += _text_tokens(message)
        for file in message.attachments:
            tokens += await _file_tokens(session, file, request.model)
    return min(tokens, _context(session, request.model))  # a longer one is turned away, and costs nothing


async def by_its_vendor(session: Session, request: Request) -> int | None:
    """The vendor's own count, with a margin, since it is not promised to be exact."""
    count = session.service(TokenCounter)
    tokens = await count(session, request) if count else None
    return tokens and tokens + tokens // 20 + _AROUND_TOOLS


def _context(session: Session, model: Model) -> int:
    info = model_info(session, model)
    return (info and info.context) or _LARGEST_CONTEXT


def _best_start(request: Request, earlier: Iterable[Counted]) -> tuple[int, int]:
    """How many of its first messages an earlier count covers, and the most tokens up to there."""
    preamble = _preamble(request)
    starts = [
        (_in_common(request, each.request), each.tokens)
        for each in earlier
        if each.request.model == request.model and _preamble(each.request) == preamble
    ]
    around = _AROUND_TOOLS if request.tools or request.schema else 0
    afresh = around + _bytes(json.dumps(preamble, default=dict, ensure_ascii=False))
    shared, tokens = max(starts, default=(0, afresh))
    # That count also holds whatever followed, so it can be the worse guess, as after /undo.
    for message in request.messages[:shared]:
        afresh += _text_tokens(message)
        if message.attachments or afresh >= tokens:
            return shared, tokens
    return shared, min(tokens, afresh)


def _in_common(request: Request, other: Request) -> int:
    pairs = list(zip(request.messages, other.messages, strict=False))
    return next((at for at, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _preamble(request: Request) -> list[object]:
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    return [request.system, tools, request.schema]


def _text_tokens(message: Message) -> int:
    texts = [message.text, str(message.echo or ""), *map(str, message.tool_calls)]
    return _AROUND_A_MESSAGE + sum(map(_bytes, texts))


async def _file_tokens(session: Session, file: Attachment, model: Model) -> int:
    if file.media_type.startswith("image/"):
        return _picture_tokens(model, _LARGE_PICTURE)
    if file.media_type != "application/pdf":
        return _picture_tokens(model, _LARGE_PICTURE) + len(file.data)
    try:
        size = await in_thread(
            isolated,
            session,
            Path(__file__).with_name("pdf_size.py"),
            "pages_and_bytes",
            file.data,
            file.name,
        )
    except AiaError:
        return _context(session, model)
    pages, text_bytes = map(int, size.split())
    return pages * _picture_tokens(model, _SMALL_PICTURE) + text_bytes  # a model gets each page both ways


def _picture_tokens(model: Model, otherwise: int) -> int:
    if "gpt-4o-mini" in model.id:
        return _PICTURE_ON_4O_MINI
    return _SMALL_PICTURE if any(family in model.id for family in _SCALE_PICTURES_DOWN) else otherwise


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
