"""The words of a text and of a query, where SQLite's own tokenizer would miss them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import pairwise

_MOST_TERMS = 64
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
"""Chinese, Japanese, Thai and the like, and Korean, whose particles are joined to their words."""
_UNTYPED = (
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670"
    "\xad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]"
)
"""Accents, and the points of Hebrew and Arabic. The vowel signs of Hindi and its like are letters to type."""
_TYPED_AS = str.maketrans(
    {"ß": "ss", "ẞ": "SS", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"}
    | dict(zip("ıłŁøØđĐىیک", "ilLoOdDييك", strict=True))
)
_RAISED = "⁰¹²³⁴-⁹"
_SPLIT_WORD = r"\b(\w+)[-\u2010\xad] *\n[ \t]*(\w+)"
_CAMEL_WORD = r"\b\w*?(?:[a-z][A-Z]|[A-Z][A-Z][a-z]{2})\w*"
_CAMEL_JOINT = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_HEADING = r"(?m)^#{1,6} (.{1,100})|\b(?:def|class|function|fn|func|struct|interface) +(\w+)"
_STOP_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could d did do does for from had has have
    he her here him his how i if in into is it its ll m me my of on one or our please re s she should so some
    such t tell than that the their them then there these they this those to us ve was we were what when where
    which who whom why will with would you your""".split()  # noqa: SIM905
)


def inner_words(text: str) -> str:
    """More words to index a text by, which are what people type for some of its own.

    They are the parts of `parseHttpHeader`, a word without its accents, and each character of Chinese.
    """
    inner = re.sub(_CAMEL_JOINT, " ", " ".join(re.findall(_CAMEL_WORD, text)))
    if text.isascii():
        return inner
    return " ".join([inner, *(_as_typed(word) for word in text.split() if not word.isascii())])


def rejoined_words(page: str) -> str:
    """The words that a page's layout has split at a line's end.

    In plain text such a hyphen is the writer's own, as in `well-known`, since an editor adds none.
    """
    return folded(" ".join(map("".join, re.findall(_SPLIT_WORD, page))))


def folded(text: str) -> str:
    """Without the accents, vowel points and unseen characters that people leave out when they type."""
    if text.isascii():
        return text
    apart = re.sub(rf"(?<=\d)(?=[{_RAISED}])", " ", text)  # 500¹ is not 5001
    bare = re.sub(_UNTYPED, "", unicodedata.normalize("NFKD", apart))
    return unicodedata.normalize("NFC", bare).translate(_TYPED_AS)


@lru_cache(50_000)
def _as_typed(word: str) -> str:
    """Its other spellings, or ''."""
    spellings = dict.fromkeys([folded(word), folded(re.sub(f"[{_RAISED}]+", " ", word))])
    spaced = (re.sub(f"[{_UNSPACED}]", _alone, each) for each in spellings)
    return " ".join(re.sub(_CAMEL_JOINT, " ", each) for each in spaced if each != word)


def _alone(character: re.Match[str]) -> str:
    return f" {character[0]} " if character[0].isalnum() else " "


def title_words(name: str, text: str) -> str:
    """What a passage is called: its file's name, its headings, and the names that its code defines."""
    title = " ".join([os.path.splitext(name)[0], *map("".join, re.findall(_HEADING, text))])
    return f"{title} {inner_words(title)}"


def telling_terms(query: str) -> dict[str, int]:
    """How often a query has each term, without the likes of `the` and `how` unless it has no others."""
    found = _terms(query)
    counts = Counter([term for term in found if term not in _STOP_WORDS] or found)
    return dict(counts.most_common(_MOST_TERMS))


def plain_words(text: str) -> list[str]:
    """The words that may tell what a passage is about, in the scripts that have spaces."""
    words = re.findall(rf"[^\W\d_{_UNSPACED}]{{3,}}", folded(text).lower())
    return [word for word in words if word not in _STOP_WORDS]


def is_latin(query: str) -> bool:
    """Whether most of its letters are those that English and its neighbours are written in."""
    letters = list(filter(str.isalpha, query))
    return 2 * sum(letter < "\u0250" for letter in letters) > len(letters)


def _terms(query: str) -> list[str]:
    """The words and phrases to look for. They hold only letters with their marks, digits and spaces."""
    query = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in folded(query))
    found = []
    for run in re.findall(f"[{_UNSPACED}]+", query):
        letters = list(filter(str.isalnum, run))
        found += [*map(" ".join, pairwise(letters)), *letters]
    for name in re.sub(f"[{_UNSPACED}]", " ", query).split():
        words = name.replace("_", " ").split()
        phrase = " ".join(words)
        found += dict.fromkeys([phrase, *words, *re.sub(_CAMEL_JOINT, " ", phrase).split()])
    return [term.lower() for term in found if term]
