"""Reasoning that only `</think>` marks, because the model's chat template wrote the opening tag."""

from __future__ import annotations

_CLOSE = "</think>"
_FAMILIES = ("deepseek-r1", "r1-distill", "qwq", "-thinking")


class UnopenedThinking:
    """Holds back the text of a model with such a template, until it is known to be reasoning or answer."""

    def __init__(self, model: str) -> None:
        self.is_holding = any(family in model.lower() for family in _FAMILIES)
        self._held: list[str] = []
        self._tail = ""

    def feed(self, text: str) -> str:
        """The text that is settled, with its opening tag if it needs one."""
        self._held.append(text)
        recent = self._tail + text
        self._tail = recent[-len(_CLOSE) :]
        if "<think>" in recent:  # the model opens the block itself, and the engine takes care of that
            return self.release()
        if _CLOSE in recent:
            return "<think>" + self.release()
        return ""

    def release(self) -> str:
        """Stops holding, and gives what was held."""
        text = "".join(self._held)
        self._held = []
        self.is_holding = False
        return text


def without_thinking(text: str) -> str:
    """An earlier answer without such reasoning. The tag must end a line, and stand outside any code."""
    before, tag, answer = text.partition(_CLOSE + "\n")
    is_quoted = "<think>" in before or before.count("`") % 2
    return answer.lstrip() if tag and answer.strip() and not is_quoted else text
