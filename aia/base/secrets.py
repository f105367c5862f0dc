"""Keeps keys out of what is shown, logged and saved."""

from __future__ import annotations

import os
import re

PLACEHOLDER = "[secret]"
_SECRET_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_SECRET_PARTS = ("BEARER_TOKEN", "SECRET_KEY")
_TELLING_START = 12


class Secrets:
    """`session.secrets`: the values that are hidden."""

    __public__ = "hidden_from_model add redact hide_from_model"

    def __init__(self) -> None:
        self.hidden_from_model = False
        """Whether a model has read the placeholder in place of a key."""
        self._values: list[str] = []
        for name, value in os.environ.items():
            secret = name.upper().endswith(_SECRET_ENDINGS) or any(part in name for part in _SECRET_PARTS)
            if secret and not value.startswith(("/", "~")):
                self.add(value)

    def add(self, value: str) -> None:
        """Hides this value from now on."""
        value = value.strip()
        # Local servers take a plain word for a key, and hiding that word would garble ordinary text.
        plain_word = len(value) < 8 or (len(value) < 14 and not any(map(str.isdigit, value)))
        if not plain_word and value not in self._values:
            self._values = sorted([*self._values, value], key=len, reverse=True)

    def redact(self, text: str) -> str:
        """The text with every known secret replaced, even one whose end `shorten` has cut off."""
        for value in self._values:
            if value[:_TELLING_START] in text:
                text = _without_start(text.replace(value, PLACEHOLDER), value)
        return text

    def hide_from_model(self, text: str) -> str:
        """As `redact`, for text that a model will read."""
        hidden = self.redact(text)
        self.hidden_from_model |= hidden != text
        return hidden


def _without_start(text: str, value: str) -> str:
    cut = rf"{re.escape(value[:_TELLING_START])}[^\s…]{{0,{len(value)}}}(?=…)"
    return re.sub(cut, lambda found: PLACEHOLDER if value.startswith(found[0]) else found[0], text)
