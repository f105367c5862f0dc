"""Scores the passages of several indexes as if they were one."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence

from .index import Index
from .words import telling_terms

Scores = dict[tuple[int, int], float]
"""By the index's position, and the passage's number in it."""

CANDIDATES = 200


def by_keywords(indexes: Sequence[Index], query: str) -> Scores:
    """BM25, scaled so that the best passage has 1.

    SQLite weighs a term within one index, and gives no weight to one that half of the passages hold, as most
    do in a small folder. So its weight is taken out of each score, and one for all the indexes is put in.
    """
    sizes = [index.size() for index in indexes]
    scores: Scores = defaultdict(float)
    for term in telling_terms(query):
        matches = [index.matches(term) for index in indexes]
        weight = math.log(1 + _rarity(sum(map(len, matches)), sum(sizes)))
        for position, rows in enumerate(matches):
            own_weight = math.log(_rarity(len(rows), sizes[position]))
            factor = weight / (own_weight if own_weight > 0 else 1e-6)
            for number, score in rows:
                scores[position, number] += score * factor
    top = max(scores.values(), default=1)
    return {key: score / top for key, score in scores.items()}


def best(scores: Scores) -> Scores:
    """The candidates, from the best down."""
    return dict(heapq.nlargest(CANDIDATES, scores.items(), key=lambda item: item[1]))


def _rarity(matches: int, size: int) -> float:
    return (size - matches + 0.5) / (matches + 0.5)
