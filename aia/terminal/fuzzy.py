"""Finding lines by a few of their letters."""

from __future__ import annotations

from collections.abc import Mapping


def ranked(query: str, lines: Mapping[str, str]) -> list[str]:
    """The keys of the lines that hold each word's letters in order. The closest matches come first."""
    words = query.casefold().split()
    gaps = {}
    for key, line in lines.items():
        folded = line.casefold()
        found = [_gap(word, folded) for word in words]
        if -1 not in found:
            gaps[key] = sum(found)
    return sorted(gaps, key=gaps.__getitem__)


def _gap(word: str, line: str) -> int:
    """How many other characters stand among the word's letters, or -1 if the line lacks them."""
    if word in line:
        return 0
    end = 0
    for letter in word:
        end = line.find(letter, end) + 1
        if not end:
            return -1
    start = end
    for letter in reversed(word):  # going back finds the shortest match that ends there
        start = line.rfind(letter, 0, start)
    return end - start - len(word)
