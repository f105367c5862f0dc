"""Where a server's definition holds keys, so that they are never shown."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from aia import Session, is_secret_name

from .definitions import ONLY_A_VARIABLE, Definition

_HIDDEN = "[secret]"
_HOLDERS = ("env", "headers", "bearer_token", "client_secret", "clientSecret", "private_key", "privateKey")
_VALUE = r"""\s*["']?(?:(?:bearer|basic|token)\s+)?([^\s&"']+)"""
_IN_ADDRESS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"://[^\s/:@]*:([^\s/]+)@",  # a password
        r"://([^\s/:@]{20,})@",  # a token in place of the user
        r"https?://[^\s?]*?/([a-z0-9=]{32,})(?![\w.-])",  # or of a folder
    )
]
_AFTER_NAME = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""(?<![\w-])([\w-]++)["']?[=:](?={_VALUE})""",  # api_key=X, or Authorization: Bearer X
        rf"(?<!\S)(-[\w-]++)\s(?={_VALUE})",  # --token X
    )
]


def _named_secrets(words: Iterable[object]) -> list[tuple[str, str]]:
    text = " ".join(map(str, words))
    found = [("url_password", value) for place in _IN_ADDRESS for value in place.findall(text)]
    found += [pair for place in _AFTER_NAME for pair in place.findall(text) if is_secret_name(pair[0])]
    return [
        (name, value)
        for name, value in found
        if not (value.startswith(("/", "~", "${", "-")) or ONLY_A_VARIABLE.fullmatch(value))
    ]


def _in_words(words: Iterable[object]) -> list[str]:
    return [value for _, value in _named_secrets(words)]


def _secrets_of(definition: Definition) -> list[tuple[str, str]]:
    values = {**definition.env, **definition.headers}
    named = [(name, value) for name, value in values.items() if is_secret_name(name) and value[:1] != "/"]
    return named + _named_secrets((*definition.command, definition.url, *values.values()))


def hide_secrets(session: Session, definition: Definition) -> None:
    for name, value in _secrets_of(definition):
        if name.lower() == "authorization":
            session.secrets.add(value.rpartition(" ")[2], f"the token of {definition.name}")
        else:
            session.secrets.consider(name, value)
    if definition.oauth and definition.oauth.client_secret:
        session.secrets.add(definition.oauth.client_secret, f"the client_secret of {definition.name}")


def without_its_secrets(definition: Definition, log: str) -> str:
    """A server's own log or error, where even a plain password is no ordinary word."""
    return str(_replaced(log, (value for _, value in _secrets_of(definition) if len(value) >= 6)))


def without_secrets(value: Any) -> Any:
    """The entries with every variable's and header's value hidden, since any may be a key."""
    if isinstance(value, dict):
        return {
            key: _hidden(each) if str(key).removeprefix(":") in _HOLDERS else without_secrets(each)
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
    return value if ONLY_A_VARIABLE.fullmatch(str(value)) else _HIDDEN
