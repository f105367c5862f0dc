"""Fits a request to the engine, and reads its answer."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing

from aia import AiaError, ChatCompletions, Chunk, Request, Session
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.profiles import Profile

from .engine import Engine
from .worker import SAMPLING


def adapted_for(session: Session, request: Request, engine: Engine) -> AdaptedRequest:
    refuses = ("seed", "tool_choice", "parallel_tool_calls", "strict")
    profile = Profile(images=False, pdfs=False, efforts=(), tools=engine.takes_tools, refuses=refuses)
    return AdaptedRequest(session, request, profile)


async def answer(session: Session, request: Request, engine: Engine) -> AsyncGenerator[Chunk]:
    name = request.model.name
    adapted = adapted_for(session, request, engine)
    if files := [file for message in adapted.request.messages for file in message.attachments]:
        raise AiaError(f"{name} takes only text, so {files[0].name} cannot be sent.")
    for option in request.extras.get("options", {}):
        if option not in SAMPLING:
            session.warn_once(f"{name} takes no {option}, so none is sent.")
    exchange = ChatCompletions(adapted.request)
    async with aclosing(engine.ask(adapted.with_options(adapted.chat_body(exchange)))) as pieces:
        async for piece in pieces:
            for chunk in exchange.read(piece):
                yield chunk
    for chunk in exchange.end():
        yield chunk
