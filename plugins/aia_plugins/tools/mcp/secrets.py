"""Where a server's definition holds keys, so that they are never shown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from .definitions import Definition

_HIDDEN = "[secret]"
_NAME = (
    r"(?:key|token|secret|passw(?:or)?d|auth(?:orization)?|credential|cookie|(?<![a-z])(?:pat|pass|sig))s?"
)
_SECRET_NAME = re.compile(_NAME + "$", re.IGNORECASE)
_VALUE = r"""\s*["']?(?:(?:bearer|basic|token)\s+)?([^\s&"']+)"""
_PLACES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"://[^\s/:@]*:([^\s/]+)@",  # a password in an address
        r"://([^\s/:@]{20,})@",  # a token in place of the user
        r"https?://[^\s?]*?/([a-z0-9=]{32,})(?![\w.-])",  # or of a folder
        rf"""{_NAME}["']?[=:]{_VALUE}""",  # api_key=X, or Authorization: Bearer X
        rf"(?<!\S)-[\w-]*{_NAME}\s{_VALUE}",  # --token X
    )
]


def _in_words(words: Iterable[object]) -> list[str]:
    text = " ".join(map(str, words))
    found = (secret for place in _PLACES for secret in place.findall(text))
    return [secret for secret in found if not secret.startswith(("/", "~", "${", "-"))]


def secrets_of(definition: Definition) -> Iterator[str]:
    yield from _in_words((*definition.command, definition.url))
    for name, value in (*definition.env.items(), *definition.headers.items()):
        yield from _in_words([value])
        if _SECRET_NAME.search(name) and not value.startswith("/"):
            yield from (value, value.removeprefix("Bearer "))


def without_secrets(value: Any) -> Any:
    """Entries as they were written. Any variable or header may be a key, so all their values are hidden."""
    if isinstance(value, dict):
        return {
            key: _hidden(each)
            if str(key).removeprefix(":") in ("env", "headers", "bearer_token")
            else without_secrets(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        secrets = _in_words(each for each in value if not isinstance(each, dict | list))
        return [_replaced(without_secrets(each), secrets) for each in value]
    return _replaced(value, _in_words([value]))


def _replaced(value: Any, secrets: Iterable[str]) -> Any:
    for secret in secrets:
        if not isinstance(value, dict | list) and secret in str(value):
            value = str(value).replace(secret, _HIDDEN)
    return value


def _hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(each) for key, each in value.items()}
    return value if re.fullmatch(r"(Bearer )?\$\{(env:)?\w+\}", str(value)) else _HIDDEN
