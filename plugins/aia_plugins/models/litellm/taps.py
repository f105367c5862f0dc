"""Hears what litellm keeps to itself: keep-alives, the real finish reason and OpenAI's citations.

It has no hooks for these, so three of its own parts are wrapped. A test guards each.
"""

from __future__ import annotations

import importlib
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any

doubtful_endings: ContextVar[list[str]] = ContextVar("doubtful_endings")
"""The finish reasons of the request under way that litellm has turned into `stop`."""
on_bytes: ContextVar[Callable[[], None]] = ContextVar("on_bytes")
"""Called whenever any byte of the reply comes."""


def install() -> None:
    from litellm.completion_extras.litellm_responses_transformation import transformation
    from litellm.litellm_core_utils import core_helpers

    core_helpers._FINISH_REASON_MAP = FinishReasons(getattr(core_helpers, "_FINISH_REASON_MAP", {}))
    if translator := getattr(transformation, "OpenAiResponsesToChatCompletionStreamIterator", None):
        _pass_on_citations(translator)
    for client in ("httpx", "httpx2"):  # litellm's own, and that of OpenAI's SDK
        _tell_of_bytes(importlib.import_module(client).Response)


class FinishReasons(dict[str, str]):
    """Stands in for litellm's table, which makes `stop` of errors and of reasons that it does not know."""

    def get(self, reason: str, default: Any = None, /) -> Any:
        if reason and reason != "stop" and super().get(reason, "stop") == "stop":
            doubtful_endings.get([]).append(reason)
        return super().get(reason, default)


def _pass_on_citations(translator: Any) -> None:
    translate = translator.chunk_parser

    def chunk_parser(self: Any, event: Any) -> Any:
        chunk = translate(self, event)
        if event.get("type") == "response.output_text.annotation.added" and chunk.choices:
            chunk.choices[0].delta.annotations = [dict(event.get("annotation"))]
        return chunk

    translator.chunk_parser = chunk_parser


def _tell_of_bytes(response: Any) -> None:
    read = response.aiter_raw

    def aiter_raw(*args: Any, **options: Any) -> Any:
        pieces = read(*args, **options)
        tell = on_bytes.get(None)
        return _telling(pieces, tell) if tell else pieces

    response.aiter_raw = aiter_raw


async def _telling(pieces: Any, tell: Callable[[], None]) -> AsyncIterator[bytes]:
    async with aclosing(pieces):
        async for piece in pieces:
            tell()
            yield piece
