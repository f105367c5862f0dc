"""Ranks passages by their meaning as well as their words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from aia import AiaError

from .embedders import Embedder, Vectors
from .index import Index
from .ranking import CANDIDATES, FEEDBACK_PASSAGES, FEEDBACK_WEIGHT, Scores, has_feedback

_VECTOR_SHARE = 0.7
_UNRELATED = 0.15  # a cosine that any two texts may have


class Space:
    """The vectors of all the passages of some indexes."""

    def __init__(self, indexes: Sequence[Index], embedder: Embedder) -> None:
        self._embedder = embedder
        self._keys: list[tuple[int, int]] = []
        self._data = bytearray()
        for position, index in enumerate(indexes):
            for number, vector in index.vectors(embedder.name):
                self._keys.append((position, number))
                self._data += vector

    def understands(self, query: str) -> bool:
        return bool(self._keys) and self._embedder.understands(query)

    def scores(self, query: str, keywords: Scores) -> Scores:
        """Both kinds of score as one. The query first moves toward its best passages, as Rocchio's does."""
        (vector,) = self._embedder.embed([query])
        if len(self._data) != len(self._keys) * vector.nbytes:
            raise AiaError(f"{self._embedder.name} has changed its vectors. --forget-index starts afresh.")
        matrix = np.frombuffer(self._data, np.float32).reshape(len(self._keys), -1)
        by_words = np.array([keywords.get(key, 0) for key in self._keys], np.float32)
        scores = _fused(matrix, vector, by_words)
        if has_feedback(len(scores)):
            best = matrix[scores.argsort()[-FEEDBACK_PASSAGES:]]
            vector = vector + FEEDBACK_WEIGHT * best.mean(axis=0)
            scores = _fused(matrix, vector / np.linalg.norm(vector), by_words)
        return {self._keys[row]: float(scores[row]) for row in scores.argsort()[-CANDIDATES:] if scores[row]}


def _fused(matrix: Vectors, query: Vectors, by_words: Vectors) -> Vectors:
    """A weighted mean of the keyword scores and the cosines, with the best cosines spread from 0 to 1."""
    cosines = np.einsum("ij,j", matrix, query)
    floor = _UNRELATED
    if len(cosines) > CANDIDATES:
        floor = max(floor, float(np.sort(cosines)[-CANDIDATES]))
    by_meaning = (cosines - floor).clip(0) / max(cosines.max() - floor, 1e-6)
    scores: Vectors = _VECTOR_SHARE * by_meaning + (1 - _VECTOR_SHARE) * by_words
    return scores
