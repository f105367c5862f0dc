"""Scores the passages of several indexes as if they were one."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import TypeVar

from .index import Index
from .words import plain_words, telling_terms

T = TypeVar("T")

Scores = dict[tuple[int, int], float]
"""By the index's position, and the passage's number in it."""

CANDIDATES = 200
FEEDBACK_PASSAGES = 5
FEEDBACK_WEIGHT = 0.3
_FEEDBACK_WORDS = 10


def by_keywords(indexes: Sequence[Index], query: str) -> Scores:
    """BM25, scaled so that the best passage has 1. A term counts as often as the query has it."""
    return _scaled(_bm25(indexes, telling_terms(query)))


def with_feedback(indexes: Sequence[Index], query: str) -> Scores:
    """As `by_keywords`, but a match also gains by the words of the best passages, as in RM3."""
    terms = telling_terms(query)
    scores = _bm25(indexes, terms)
    if has_feedback(sum(index.size() for index in indexes)):
        weight = FEEDBACK_WEIGHT * sum(terms.values())
        gains = _bm25(indexes, _main_words(indexes, scores))
        scores = {key: score + weight * gains.get(key, 0) for key, score in scores.items()}
    return _scaled(scores)


def has_feedback(passages: int) -> bool:
    """Among a few passages, the five best are not all to the point."""
    return passages > CANDIDATES


def best(scores: Mapping[T, float], count: int = CANDIDATES) -> dict[T, float]:
    """From the best down."""
    return dict(heapq.nlargest(count, scores.items(), key=itemgetter(1)))


def _bm25(indexes: Sequence[Index], terms: Mapping[str, float]) -> Scores:
    """The score of each passage that holds any of these weighted terms.

    SQLite weighs a term within one index, and gives no weight to one that half of the passages hold, as most
    do in a small folder. So its weight is taken out of each score, and one for all the indexes is put in.
    """
    sizes = [index.size() for index in indexes]
    scores: Scores = defaultdict(float)
    for term, share in terms.items():
        matches = [index.matches(term) for index in indexes]
        weight = share * math.log(1 + _rarity(sum(map(len, matches)), sum(sizes)))
        for position, rows in enumerate(matches):
            own_weight = math.log(_rarity(len(rows), sizes[position]))
            factor = weight / (own_weight if own_weight > 0 else 1e-6)
            for number, score in rows:
                scores[position, number] += score * factor
    return scores


def _main_words(indexes: Sequence[Index], scores: Scores) -> dict[str, float]:
    """The most frequent words of the best passages, with shares that add up to 1."""
    weights: dict[str, float] = defaultdict(float)
    for (position, number), score in best(scores, FEEDBACK_PASSAGES).items():
        _, passage = indexes[position].passage(number)
        words = plain_words(passage.text)
        for word in words:
            weights[word] += score**2 / len(words)
    main = best(weights, _FEEDBACK_WORDS)
    total = sum(main.values())
    return {word: weight / total for word, weight in main.items()}


def _scaled(scores: Scores) -> Scores:
    top = max(scores.values(), default=1)
    return {key: score / top for key, score in scores.items()}


def _rarity(matches: int, size: int) -> float:
    return (size - matches + 0.5) / (matches + 0.5)
