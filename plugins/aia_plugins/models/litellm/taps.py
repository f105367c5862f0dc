"""Hears what litellm keeps to itself: the real finish reason and OpenAI's citations.

It has no hooks for these, so two of its own parts are wrapped. A test guards each.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

doubtful_endings: ContextVar[list[str]] = ContextVar("doubtful_endings")
"""The finish reasons of the request under way that litellm has turned into `stop`."""


def install() -> None:
    from litellm.completion_extras.litellm_responses_transformation import transformation
    from litellm.litellm_core_utils import core_helpers

    core_helpers._FINISH_REASON_MAP = FinishReasons(getattr(core_helpers, "_FINISH_REASON_MAP", {}))
    if translator := getattr(transformation, "OpenAiResponsesToChatCompletionStreamIterator", None):
        _pass_on_citations(translator)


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
