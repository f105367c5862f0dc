"""Which characters of a PDF's page are struck out by the lines that it draws."""

from __future__ import annotations

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from .pdf_cells import Box
from .pdf_characters import Characters

_MOST_LINES = 3  # through one character. More are the shading behind it.
# In heights of a character:
_LOWEST = 0.3
_HIGHEST = 0.65
_THICKEST = 0.4
_OVERHANG = 0.4
_SPACE = 0.4
# In points:
_SEAM = 0.5


def struck(characters: Characters, drawn: Iterable[Box]) -> Iterator[int]:
    """The places that a line runs through, if it starts and ends with them, unlike a table's or a chart's."""
    turned = (rule.turned(characters.turns) for rule in drawn)
    rules = _joined(rule for rule in turned if rule.right - rule.left > rule.height)
    crossed = _crossed(characters, rules)
    lines = Counter(place for places in crossed.values() for place in places)
    for rule, places in crossed.items():
        first = min(places, key=lambda place: characters.box(place).left)
        last = max(places, key=lambda place: characters.box(place).right)
        starts_there = characters.box(first).left - rule.left < _leeway(characters, first, first - 1)
        ends_there = rule.right - characters.box(last).right < _leeway(characters, last, last + 1)
        has_words = any(characters.text[place].isalnum() and lines[place] <= _MOST_LINES for place in places)
        if starts_there and ends_there and has_words and _is_above_baseline(rule, characters, first):
            yield from places


def _joined(rules: Iterable[Box]) -> list[Box]:
    """From the bottom up. One line may be drawn in pieces, such as one for each word and each space."""
    joined: list[Box] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.middle, 1), rule.left)):
        if joined and abs(rule.middle - joined[-1].middle) < 0.1 and rule.distance_from(joined[-1]) < _SEAM:
            joined[-1] = joined[-1].joined(rule)
        else:
            joined.append(rule)
    return joined


def _crossed(characters: Characters, rules: list[Box]) -> dict[Box, list[int]]:
    levels = [rule.middle for rule in rules]
    crossed = defaultdict(list)
    for start, end in characters.words if rules else ():
        _, bottom, _, top = characters.box(start)
        lowest = bisect(levels, bottom + _LOWEST * (top - bottom))
        highest = bisect(levels, bottom + _HIGHEST * (top - bottom))
        for rule in rules[lowest:highest]:
            for place in range(start, end):
                if _runs_through(rule, characters.box(place)):
                    crossed[rule].append(place)
    return crossed


def _runs_through(rule: Box, box: Box) -> bool:
    is_across = rule.left < (box.left + box.right) / 2 < rule.right
    return is_across and box.bottom < rule.middle < box.top and rule.height < _THICKEST * box.height


def _is_above_baseline(rule: Box, characters: Characters, place: int) -> bool:
    """A large sign of a formula hangs below its baseline, where a fraction's bar may meet it."""
    return rule.middle > characters.baseline(place)


def _leeway(characters: Characters, place: int, neighbour: int) -> float:
    """How far a strike may reach beyond a character. It may take in the space beside it."""
    has_space = characters.text[neighbour : neighbour + 1] == " "
    return (_OVERHANG + _SPACE * has_space) * characters.box(place).height
