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
_VECTOR_SHARE = 0.7
_UNRELATED = 0.15  # a similarity that any two texts may have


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


def fused(keywords: Scores, similarities: Scores) -> Scores:
    """A mean of both kinds of score, with the similarities spread from 0 to 1."""
    top = max(similarities.values(), default=0)
    floor = max(min(similarities.values(), default=0), _UNRELATED)
    if len(similarities) < CANDIDATES:
        floor = _UNRELATED
    if top <= floor:
        return keywords
    scores = {key: (1 - _VECTOR_SHARE) * score for key, score in keywords.items()}
    for key, similarity in similarities.items():
        if similarity > floor:
            scores[key] = scores.get(key, 0) + _VECTOR_SHARE * (similarity - floor) / (top - floor)
    return scores


def best(scores: Scores) -> Scores:
    """The candidates, from the best down."""
    return dict(heapq.nlargest(CANDIDATES, scores.items(), key=lambda item: item[1]))


def _rarity(matches: int, size: int) -> float:
    return (size - matches + 0.5) / (matches + 0.5)
