"""Keeps keys out of what is shown, logged and saved."""

from __future__ import annotations

import os

PLACEHOLDER = "[secret]"
_SECRET_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD")


class Secrets:
    def __init__(self) -> None:
        self.hidden_from_model = False
        """Whether a model has read the placeholder in place of a key."""
        self._values: list[str] = []
        for name, value in os.environ.items():
            if name.upper().endswith(_SECRET_ENDINGS) and not value.startswith(("/", "~")):
                self.add(value)

    def add(self, value: str) -> None:
        """Hides this value from now on."""
        value = value.strip()
        # Local servers take a plain word for a key, and hiding that word would garble ordinary text.
        plain_word = len(value) < 8 or (len(value) < 14 and not any(map(str.isdigit, value)))
        if not plain_word and value not in self._values:
            self._values = sorted([*self._values, value], key=len, reverse=True)

    def redact(self, text: str) -> str:
        """The text with every known secret replaced."""
        for value in self._values:
            text = text.replace(value, PLACEHOLDER)
        return text
