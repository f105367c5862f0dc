"""Keeps keys out of what is shown, sent and saved, and leaves all other text as it is."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from aia.base.errors import Refused

PLACEHOLDER = "[secret]"

_SURELY_SECRET = (
    r"(?:keys?|token|secrets?|passw(?:or)?ds?|passphrase|credentials?|cookie|authorization|_pwd"
    r"|(?<![a-z])(?:pass|pat))(?:[_-]?\d+)?$"
)
_MAYBE_SECRET = (
    r"(?<![a-z])(?:auth|sig|signature|session)$"
    r"|(?<![a-z])(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|private).?key)[_-]"
    r"(?!.*(?:url|uri|endpoint|path|file|dir|id|name|type|limit|length|command)$)"
)
_KEY_OF_DATA = r"(?:partition|sort|primary|foreign|row|range|routing|cache|model|object|project|s3).?keys?$"
_VENDOR_PREFIXES = (
    "sk-",
    "sk_",
    "gsk_",
    "xai-",
    "hf_",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xox",
    "AKIA",
    "AIza",
)
_UNLIKE_WORDS = r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))|(?i:(?=[b-df-hj-np-tv-xz]{6}))"
_BEFORE_URL_PASSWORD = r"://[^\s/:@]{0,256}+:"
_TELLING_START = 12


def is_secret_name(name: str) -> bool:
    """Whether a variable, header, flag or field with this name is likely to hold a secret."""
    return bool(re.search(f"{_SURELY_SECRET}|{_MAYBE_SECRET}", name.lower()))


def _looks_generated(value: str) -> bool:
    """Whether it is too jumbled to be words, a model's name or an identifier."""
    if len(value) >= 16 and value.startswith(_VENDOR_PREFIXES) and any(map(str.isdigit, value)):
        return True
    if len(value) < 12 or not re.search(r"[A-Za-z0-9]{12}", value):
        return False
    return len(re.findall(_UNLIKE_WORDS, value)) >= 4


class _Secret(NamedTuple):
    value: str
    name: str
    pattern: str
    """Where it is hidden, with whatever leads up to it as the first group. Empty stands for everywhere."""

    def hidden_in(self, text: str) -> str:
        if self.value[:_TELLING_START] not in text:
            return text
        if self.pattern:
            return re.sub(self.pattern, rf"\1{PLACEHOLDER}", text)
        cut_short = rf"{re.escape(self.value[:_TELLING_START])}[^\s…]{{0,{len(self.value)}}}(?=…)"
        return re.sub(cut_short, self._hidden_if_its_start, text.replace(self.value, PLACEHOLDER))

    def _hidden_if_its_start(self, found: re.Match[str]) -> str:
        return PLACEHOLDER if self.value.startswith(found[0]) else found[0]


class Secrets:
    """`session.secrets`: the values that are hidden."""

    __public__ = "hidden_from_model add consider redact hide_from_model names_in"

    def __init__(self) -> None:
        self.hidden_from_model = False
        """Whether a model has read the placeholder in place of a key."""
        self._secrets: list[_Secret] = []
        self._since = time.time()
        for name, value in os.environ.items():
            self.consider(name, value)

    def add(self, value: str, name: str = "one of your keys") -> None:
        """Hides a key that is in use, wherever it stands whole. `name` says where it came from."""
        value = value.strip()
        # Local servers take a plain word for a key, and hiding that word would garble ordinary text.
        plain_word = len(value) < 8 or (len(value) < 14 and not any(map(str.isdigit, value)))
        if _looks_generated(value):
            self._keep(_Secret(value, name, ""))
        elif not plain_word:
            self._keep(_Secret(value, name, rf"(\\[nrt]|(?<![^\W_])){re.escape(value)}(?![^\W_])"))

    def consider(self, name: str, value: str) -> None:
        """Hides what may be secret in a named value, such as a variable's.

        One that looks generated is hidden everywhere; any other only after its name, or as a URL's password.
        """
        if "@" in value:
            for password in re.findall(rf"{_BEFORE_URL_PASSWORD}([^\s/]+)@", value):
                self._suspect(name, password, surely=True)
        if is_secret_name(name) and not value.startswith(("/", "~")):
            surely = re.search(_SURELY_SECRET, name.lower()) and not re.search(_KEY_OF_DATA, name.lower())
            self._suspect(name, value.strip(), surely=bool(surely))

    def redact(self, text: str) -> str:
        """The text with every known secret replaced, even a key whose end `shorten` has cut off."""
        for secret in self._secrets:
            text = secret.hidden_in(text)
        return text

    def hide_from_model(self, text: str) -> str:
        """As `redact`, for text that a model will read."""
        hidden = self.redact(text)
        self.hidden_from_model |= hidden != text
        return hidden

    def names_in(self, text: str) -> list[str]:
        """The names of the secrets that `redact` would hide in the text."""
        return sorted({each.name for each in self._secrets if each.hidden_in(text) != text})

    def refuse_placeholder(self, text: str, name: str, history: Iterable[tuple[float, str]]) -> None:
        """`history` has each message's time and text. An earlier run saved them with keys hidden."""
        if PLACEHOLDER not in text:
            return
        resumed = (earlier for moment, earlier in history if moment < self._since)
        if self.hidden_from_model or any(PLACEHOLDER in earlier for earlier in resumed):
            raise Refused(
                f"{name} has {PLACEHOLDER} in place of a hidden key, so it is not used. "
                "Leave the key out of the input, or ask for code that reads it from a variable."
            )

    def _suspect(self, name: str, value: str, *, surely: bool) -> None:
        if _looks_generated(value):
            self._keep(_Secret(value, name, ""))
        elif surely and len(value) > 3 and value.lower() not in ("true", "false", "none"):
            after_name = rf"""(?<![^\W_]){re.escape(name)}\\?["']?[ \t]*+[=:][ \t]*+\\?["']?"""
            in_url = rf"{_BEFORE_URL_PASSWORD}(?={re.escape(value)}@)"
            self._keep(_Secret(value, name, rf"({after_name}|{in_url}){re.escape(value)}(?![\w-])"))

    def _keep(self, secret: _Secret) -> None:
        if secret not in self._secrets:
            # The longest comes first, since it may hold another.
            self._secrets = sorted([*self._secrets, secret], key=lambda each: -len(each.value))
