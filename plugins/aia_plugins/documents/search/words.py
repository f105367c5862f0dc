"""The words of a text and of a query, where SQLite's own tokenizer would miss them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from itertools import pairwise

_MOST_TERMS = 64
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
"""Chinese, Japanese, Thai and the like, and Korean, whose particles are joined to their words."""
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
    """More words to index a text by: the parts of `parseHttpHeader`, and each character of Chinese."""
    inner = re.sub(_CAMEL_JOINT, " ", " ".join(re.findall(_CAMEL_WORD, text)))
    if text.isascii():
        return inner
    plain = unicodedata.normalize("NFKC", text)
    spaced = re.sub(f"[{_UNSPACED}]", r" \g<0> ", plain)
    return inner if spaced == text else f"{re.sub(_CAMEL_JOINT, ' ', spaced)} {inner}"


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
    words = re.findall(rf"[^\W\d_{_UNSPACED}]{{3,}}", text.lower())
    return [word for word in words if word not in _STOP_WORDS]


def is_latin(query: str) -> bool:
    """Whether most of its letters are those that English and its neighbours are written in."""
    letters = list(filter(str.isalpha, query))
    return 2 * sum(letter < "\u0250" for letter in letters) > len(letters)


def _terms(query: str) -> list[str]:
    """The words and phrases to look for. They hold only letters, digits and spaces."""
    query = unicodedata.normalize("NFKC", query)
    found = []
    for run in re.findall(f"[{_UNSPACED}]+", query):
        letters = list(filter(str.isalnum, run))
        found += [*map(" ".join, pairwise(letters)), *letters]
    for name in re.findall(r"\w+", re.sub(f"[{_UNSPACED}]", " ", query)):
        words = name.replace("_", " ").split()
        phrase = " ".join(words)
        found += dict.fromkeys([phrase, *words, *re.sub(_CAMEL_JOINT, " ", phrase).split()])
    return [term.lower() for term in found if term]
