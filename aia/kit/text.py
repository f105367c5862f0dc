"""Small helpers for listings, arguments and matching."""

from __future__ import annotations

import re
from collections.abc import Sequence

_MATCHED_CHARS = 4000  # at each end of a long text, where its question is


def columns(rows: Sequence[Sequence[str]], indent: str = "", width: int = 0) -> str:
    """Rows of cells as aligned lines. Given a `width` with room for it, the last column wraps to fit."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if (room := width - len(indent) - sum(each + 2 for each in widths[:-1])) >= 20:
        from textwrap import wrap

        rows = [
            [*([""] * len(cells) if number else cells), line]
            for *cells, last in rows
            for number, line in enumerate(wrap(last, room, break_on_hyphens=False) or [""])
        ]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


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
