"""Keeps keys out of what is shown, sent and saved, and leaves all other text as it is."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from aia.base.errors import Refused

PLACEHOLDER = "[secret]"

# Every start sorts the environment's names, so that is done without compiling a pattern.
_SEPARATORS = str.maketrans("-.", "__")
_ENDINGS = ("key", "token", "secret", "password", "passwd", "passphrase", "credential", "authorization")
_SURE_ENDINGS = (*_ENDINGS, "keys", "secrets", "passwords", "credentials", "cookie", "_pwd", "_pass", "_pat")
_WORDS = "token secret password passwd credential credentials apikey api_key access_key private_key"
_NOT_THE_SECRET = ("url", "uri", "endpoint", "path", "file", "dir", "id", "name", "type", "limit", "length")
_OPEN_KEYS = ("public", "publishable", "partition", "sort", "foreign", "row", "range", "cache", "object")
_DOUBTFUL_KEYS = ("primary", "routing", "model", "project", "s3")
_VENDORS = ("sk-", "sk_", "gsk_", "xai-", "hf_", "ghp_", "github_pat_", "glpat-", "xox", "AKIA", "AIza")
_UNLIKE_WORDS = r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))|(?i:(?=[b-df-hj-np-tv-xz]{6}))"
_BEFORE_URL_PASSWORD = r"://[^\s/:@]{0,256}+:"
_TELLING_START = 12


def is_secret_name(name: str) -> bool:
    """Whether a variable, header, flag or field with this name is likely to hold a secret."""
    words = _words(name)
    if words.endswith((*_SURE_ENDINGS, "_auth", "_sig", "_signature", "_session")):
        return words != "_pwd" and not _is_key_of(words, _OPEN_KEYS)
    has_word = any(f"_{word}_" in words for word in _WORDS.split())
    return has_word and not words.endswith((*_NOT_THE_SECRET, "command"))


def _words(name: str) -> str:
    """The name in lower case, with `_` before each word, and no number at its end."""
    return "_" + name.lower().translate(_SEPARATORS).rstrip("_0123456789")


def _is_key_of(words: str, kinds: tuple[str, ...]) -> bool:
    return words.rstrip("s").endswith(tuple(f"_{kind}{gap}key" for kind in kinds for gap in ("", "_")))


def _is_jumbled(value: str) -> bool:
    """Whether it cannot be words, a model's name or an identifier."""
    return bool(re.search(r"[A-Za-z0-9]{12}", value)) and len(re.findall(_UNLIKE_WORDS, value)) >= 4


@lru_cache(1024)
def _looks_generated(value: str) -> bool:
    is_vendors = len(value) >= 16 and value.startswith(_VENDORS) and any(map(str.isdigit, value))
    return is_vendors or (len(value) >= 12 and _is_jumbled(value))


class _Secret(NamedTuple):
    value: str
    name: str
    pattern: str = ""
    """Where it is hidden even if it does not look generated. Group 1 is whatever leads up to it."""

    def hidden_in(self, text: str) -> str:
        if self.value[:_TELLING_START] not in text:
            return text
        if not _looks_generated(self.value):
            return re.sub(self.pattern, rf"\1{PLACEHOLDER}", text) if self.pattern else text
        cut_short = rf"{re.escape(self.value[:_TELLING_START])}[^\s…]{{0,{len(self.value)}}}(?=…)"
        return re.sub(cut_short, self._hidden_if_its_start, text.replace(self.value, PLACEHOLDER))

    def _hidden_if_its_start(self, found: re.Match[str]) -> str:
        return PLACEHOLDER if self.value.startswith(found[0]) else found[0]


class Secrets:
    """`session.secrets`: the values that are hidden."""

    __public__ = "hidden_from_model checksum add consider redact hide_from_model names_in"

    def __init__(self) -> None:
        self.hidden_from_model = False
        """Whether a model has read the placeholder in place of a key."""
        self._secrets: list[_Secret] = []
        self._since = time.time()
        for name, value in os.environ.items():
            self.consider(name, value)

    @property
    def checksum(self) -> str:
        """Changes with the known secrets. It is too short to give one away, so it may be stored."""
        from zlib import crc32

        return f"{crc32(ascii(sorted(self._secrets)).encode()) & 0xFFFF:04x}"

    @property
    def count(self) -> int:
        """It only grows."""
        return len(self._secrets)

    def add(self, value: str, name: str = "one of your keys") -> None:
        """Hides a key that is in use, wherever it stands whole. `name` says where it came from."""
        value = value.strip()
        # Local servers take a plain word for a key, and hiding that word would garble ordinary text.
        plain_word = len(value) < 8 or (len(value) < 14 and not any(map(str.isdigit, value)))
        whole = rf"(\\[nrt]|(?<![^\W_])){re.escape(value)}(?![^\W_])"
        self._keep(_Secret(value, name, "" if plain_word else whole))

    def consider(self, name: str, value: str) -> None:
        """Hides what may be secret in a named value, such as a variable's.

        One that looks generated is hidden everywhere; any other only after its name, or as a URL's password.
        """
        if "://" in value and "@" in value:
            for password in re.findall(rf"{_BEFORE_URL_PASSWORD}([^\s/]+)@", value):
                self._suspect(name, password, after=name)
        if "password=" in value.lower():  # as in a connection string
            for field, password in re.findall(r"""(?i)(password)=["']?([^\s;&"']+)""", value):
                self._suspect(name, password, after=field)
        value = value.strip()
        if is_secret_name(name) and not value.startswith(("/", "~")):
            surely = _words(name).endswith(_SURE_ENDINGS) and not _is_key_of(_words(name), _DOUBTFUL_KEYS)
            self._suspect(name, value, after=name if surely else "")
        elif value.startswith(_VENDORS) and _is_jumbled(value):
            self._keep(_Secret(value, name))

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
        """Raises if the text holds a placeholder where a key was hidden.

        `history` has each message's time and text. An earlier run saved them with keys hidden.
        """
        if PLACEHOLDER not in text:
            return
        resumed = (earlier for moment, earlier in history if moment < self._since)
        if self.hidden_from_model or any(PLACEHOLDER in earlier for earlier in resumed):
            raise Refused(
                f"{name} has {PLACEHOLDER} in place of a hidden key, so it is not used. "
                "Leave the key out of the input, or ask for code that reads it from a variable."
            )

    def _suspect(self, name: str, value: str, *, after: str) -> None:
        pattern = ""
        if after and value.lower() not in ("true", "false", "none"):
            after_name = rf"""(?<![^\W_]){re.escape(after)}\\?["']?[ \t]*+[=:][ \t]*+\\?["']?"""
            in_url = rf"{_BEFORE_URL_PASSWORD}(?={re.escape(value)}@)"
            pattern = rf"({after_name}|{in_url}){re.escape(value)}(?![\w-])"
        self._keep(_Secret(value, name, pattern))

    def _keep(self, secret: _Secret) -> None:
        if len(secret.value) > 3 and secret not in self._secrets:
            # The longest comes first, since it may hold another.
            self._secrets = sorted([*self._secrets, secret], key=lambda each: -len(each.value))
