"""Matches that meaning must not crowd out: an id or a firm's name has none that a vector could find."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .index import Index
from .ranking import CANDIDATES, Scores, best
from .words import folded, telling_terms

Key = tuple[int, int]

_LEADERS = 5
_MOST_KEPT = 3
_NEARLY_AS_GOOD = 0.7  # of the best keyword score
_FILES_WITH_A_NAME = 2


def with_rare_matches(scores: Scores, keywords: Scores, indexes: Sequence[Index], query: str) -> Scores:
    """The scores, raised so that the best few such matches are among the leaders."""
    named = best({key: keywords[key] for key in _with_a_name(indexes, query)}, _MOST_KEPT)
    ahead = _far_ahead(indexes, keywords)
    kept = list(dict.fromkeys([*ahead[:1], *named, *ahead]))[:_MOST_KEPT]
    others = sorted((score for key, score in scores.items() if key not in kept), reverse=True)
    to_beat = max(others[_LEADERS - len(kept) :], default=0) * 1.001  # past any tie
    return scores | {key: max(scores.get(key, 0), to_beat) for key in kept}


def _far_ahead(indexes: Sequence[Index], keywords: Scores) -> list[Key]:
    """The best passages of the file that matches best, if few other files come near it."""
    by_file = defaultdict(list)
    for (position, number), score in best(keywords).items():
        if score >= _NEARLY_AS_GOOD:
            file, _ = indexes[position].passage(number)
            by_file[position, file].append((position, number))
        if len(by_file) >= _LEADERS:
            return []
    return next(iter(by_file.values()), [])


def _with_a_name(indexes: Sequence[Index], query: str) -> Iterator[Key]:
    """The passages with a word that only a file or two have, and write with a capital."""
    for term in telling_terms(query):
        keys = [(at, number) for at, index in enumerate(indexes) for number, _ in index.matches(term)]
        if len(keys) <= CANDIDATES and _is_a_name(term, keys, indexes):
            yield from keys


def _is_a_name(term: str, keys: list[Key], indexes: Sequence[Index]) -> bool:
    files = set()
    has_a_capital = False
    for position, number in keys:
        file, passage = indexes[position].passage(number)
        files.add((position, file))
        if len(files) > _FILES_WITH_A_NAME:
            return False
        spellings = re.findall(rf"(?i)(?<![^\W_]){re.escape(term)}", folded(f"{file} {passage.text}"))
        has_a_capital = has_a_capital or any(each[0].isupper() for each in spellings)
    return has_a_capital
