"""Small helpers for listings, arguments and matching."""

from __future__ import annotations

import re
from collections.abc import Sequence

_MATCHED_CHARS = 4000  # at each end of a long text, where its question is


def columns(rows: Sequence[Sequence[str]], indent: str = "", width: int = 0) -> str:
    """Rows of cells as aligned lines. Given a `width` with room for it, the last column wraps to fit."""
    if not (rows and rows[0]):
        return ""
    from aia.base.drawing import table

    return "\n".join((indent + line).rstrip() for line in table(rows, width - len(indent)))


def counted(number: int, noun: str) -> str:
    """`1 model` or `2 models`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def matches_terms(text: str, terms: str) -> bool:
    """The filter of every listing: the text holds each term and no `-term`, whatever the case."""
    text = text.casefold()
    words = terms.casefold().split()
    wanted = [word.removeprefix("+") for word in words if not word.startswith("-")]
    unwanted = [word[1:] for word in words if word.startswith("-") and word[1:]]
    return all(word in text for word in wanted) and not any(word in text for word in unwanted)


def unquoted(text: str) -> str:
    """A directive's argument, less the pair of quotes that people put around one with spaces."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def keywords(text: str) -> frozenset[str]:
    """The stems of the words, for matching a message with tools: `listFiles` gives `list` and `fil`."""
    if len(text) > 2 * _MATCHED_CHARS:
        text = f"{text[:_MATCHED_CHARS]} {text[-_MATCHED_CHARS:]}"
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(re.sub(r"(?<=...)(ing|ies|ied|es|ed|e|y|(?<!s)s)$", "", word) for word in set(words))
