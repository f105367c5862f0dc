"""Runs a model on this machine with mistralrs: `local/HUB_ID` or `local/FOLDER`."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import aclosing
from importlib.util import find_spec
from typing import TYPE_CHECKING

from aia import AiaError, Chunk, Model, Provider, Request, Session, Setting, hookimpl

if TYPE_CHECKING:
    from .engine import Engine

DEFAULT = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_SAMPLING = {"temperature": 0.2, "top_p": 0.9, "top_k": 40, "max_tokens": 1024}
"""At the engine's defaults, so small a model talks nonsense, and can repeat itself for many minutes.

Without a `top_k`, the engine sorts the whole vocabulary for each token.
"""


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

    quantize = session.settings["local.quantize"]
    engine = session.shared(f"local:{model.id}:{quantize}", lambda: Engine(model, quantize))
    if not engine.ready:
        if not is_installed():
            raise AiaError(f"{model.name} needs AIA's `local` extra. In a checkout: pip install '.[local]'")
        await engine.start(session)
    return engine


async def prepare(session: Session, model: Model) -> None:
    await loaded(session, model)


async def leaves_out(session: Session, request: Request) -> dict[str, str]:
    from .answering import adapted_for

    return adapted_for(session, request, await loaded(session, request.model)).left_out


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    from .answering import answer

    if request.model.name == DEFAULT:
        request = request._replace(sampling={**DEFAULT_SAMPLING, **request.sampling})
    async with aclosing(answer(session, request, await loaded(session, request.model))) as chunks:
        async for chunk in chunks:
            yield chunk


@hookimpl
def aia_options() -> list[Setting]:
    return [Setting("local.quantize", bool, False, "Run a local/ model from an 8-bit copy of its weights")]


@hookimpl
def aia_providers() -> list[Provider]:
    return [
        Provider(
            "local",
            stream,
            "local/HUB_ID or local/FOLDER runs on this machine, with no key",
            prepare=prepare,
            leaves_out=leaves_out,
            takes_schema=lambda session, request: True,
            takes_pdfs=lambda session, model: False,
            default_model=default_model,
        )
    ]
