"""Runs a model on this machine with mistralrs: `local/HUB_ID` or `local/FOLDER`."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import aclosing
from importlib.util import find_spec
from typing import TYPE_CHECKING

from aia import AiaError, ChatCompletions, Chunk, Model, Provider, Request, Session, hookimpl

if TYPE_CHECKING:
    from .engine import Engine

DEFAULT = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_SAMPLING = {"temperature": 0.2, "top_p": 0.9, "max_tokens": 1024}
"""At the engine's defaults, so small a model talks nonsense, and can repeat itself for many minutes."""


def is_installed() -> bool:
    return all(map(find_spec, ("mistralrs", "huggingface_hub")))


def default_model(session: Session) -> str | None:
    if not (session.interactive and is_installed()):
        return None
    session.notice(
        "No key is set, so a small model runs on this machine (a 727 MB download, the first time).\n"
        "For a stronger one, set a key such as OPENAI_API_KEY (see --list-providers), or use -m ollama/NAME."
    )
    return DEFAULT


async def loaded(session: Session, model: Model) -> Engine:
    from .engine import Engine

    engine = session.state(f"local:{model.id}", lambda: Engine(model))
    if not engine.ready:
        if not is_installed():
            raise AiaError(f"{model.name} needs AIA's `local` extra. In a checkout: pip install '.[local]'")
        await engine.start(session)
    return engine


async def prepare(session: Session, model: Model) -> None:
    await loaded(session, model)


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    name = request.model.name
    if files := [file for message in request.messages for file in message.attachments]:
        raise AiaError(f"{name} takes only text, so {files[0].name} cannot be sent.")
    engine = await loaded(session, request.model)
    if request.tools and not engine.takes_tools:
        session.warn_once(f"{name} was not made to call tools, so it answers without them.")
        request = request._replace(tools=())
    if name == DEFAULT:
        request = request._replace(sampling={**DEFAULT_SAMPLING, **request.sampling})
    exchange = ChatCompletions(request)
    async with aclosing(engine.ask(exchange.body(describe_schema=True))) as pieces:
        async for piece in pieces:
            for chunk in exchange.read(piece):
                yield chunk
    for chunk in exchange.end():
        yield chunk


@hookimpl
def aia_providers() -> list[Provider]:
    return [
        Provider(
            "local",
            stream,
            "local/HUB_ID or local/FOLDER runs on this machine, with no key",
            prepare=prepare,
            takes_schema=lambda session, request: True,
            default_model=default_model,
        )
    ]
