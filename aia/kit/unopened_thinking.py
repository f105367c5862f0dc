"""Reasoning that only `</think>` marks, because the model's chat template wrote the opening tag."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from aia.kit.places import cache_dir
from aia.spec.provider import Request

_CLOSE = "</think>"
_FAMILIES = ("deepseek-r1", "r1-distill", "qwq", "-thinking")


class UnopenedThinking:
    """Holds back the text of a model with such a template, until it is known to be reasoning or answer.

    Holding every model's text would end streaming. So a model is known by its family, or by its last reply.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._is_of_family = any(family in request.model.id.lower() for family in _FAMILIES)
        self._was_seen = not self._is_of_family and os.path.exists(self._mark) and not self._is_the_topic()
        self._is_holding = self._is_of_family or self._was_seen
        self._texts: list[str] = []
        self._tail = ""

    def feed(self, text: str) -> str:
        """The text that is settled, with its opening tag if it needs one."""
        self._texts.append(text)
        if not self._is_holding:
            return text
        recent = self._tail + text
        self._tail = recent[-len(_CLOSE) :]
        if "<think>" in recent:  # the model opens the block itself, and the engine takes care of that
            return self.release()
        if _CLOSE in recent:
            return "<think>" + self.release()
        return ""

    def release(self) -> str:
        """Stops holding, and gives what was held."""
        held = "".join(self._texts) if self._is_holding else ""
        self._is_holding = False
        return held

    def learn(self) -> None:
        """Notes for later requests whether this reply, which is whole, had such reasoning."""
        text = "".join(self._texts)
        with suppress(OSError):
            if without_thinking(text) == text:
                if self._was_seen:
                    self._mark.unlink()
            elif not (self._is_of_family or self._was_seen or self._is_the_topic()):
                self._mark.parent.mkdir(parents=True, exist_ok=True)
                self._mark.touch()

    @property
    def _mark(self) -> Path:
        model = self._request.model
        return cache_dir() / "unopened-thinking" / f"{model.vendor}/{model.id}".replace("/", "_")

    def _is_the_topic(self) -> bool:
        """A model that is asked about the tag may well write it in its answer."""
        given = (message.text for message in self._request.messages if message.role != "assistant")
        return any("think>" in text for text in (self._request.system, *given))


def without_thinking(text: str) -> str:
    """An earlier answer without such reasoning. The tag must end a line, and stand outside any code."""
    before, tag, answer = text.partition(_CLOSE + "\n")
    is_quoted = "<think>" in before or before.count("`") % 2
    return answer.lstrip() if tag and answer.strip() and not is_quoted else text
