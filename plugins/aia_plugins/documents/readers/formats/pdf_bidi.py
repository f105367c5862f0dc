"""Lines with Hebrew or Arabic. A PDF stores no reading order, so only the places of their signs tell it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from .pdf_cells import COLUMN_GAP, RIGHT_TO_LEFT, Box

# Over a letter for each sign: R and L for the two directions, 9 for a digit, and else the sign itself.
_NUMBER = r"(?:(?<![^ ()])[-−+±])?[$€£₪#]?(?:9{1,3}(?: 999(?!9))+|9+)(?:[-.,:/٫٬]9+)*[%٪°]?"
_WORDS = r"(?:9[9.,:/-]*)?L(?:[^R()]*(?:[L9][%+#]*|\([^R()]*\)))*"
_LEFT_TO_RIGHT = re.compile(f"{_WORDS}|{_NUMBER}")
_QUOTED = re.compile(r"(?:9[^RL]*)?R(?:[^L]*R)?")  # in a line that runs from the left
_BRACKETS = ("()", "[]", "{}", "«»")
_WORD_GAP = 0.15  # of a line's height


class Sign(NamedTuple):
    """What is drawn as one: a letter, a ligature or a space."""

    text: str
    box: Box
    place: int
    is_after_space: bool
    """In PDFium's order. It finds spaces that the boxes hide, as where a letter's tail fills one."""


def in_reading_order(line: Iterable[Sign], page_is_right_to_left: bool) -> Iterator[list[Sign]]:
    """The signs of each of the line's cells."""
    signs = _with_accents(list(_with_ligatures(line)))
    cells = [_as_read(cell, page_is_right_to_left) for cell in _cells(signs)]
    return reversed(cells) if page_is_right_to_left else iter(cells)


def _with_ligatures(line: Iterable[Sign]) -> Iterator[Sign]:
    """Letters that share a box are one sign. PDFium turns them round, unless Unicode has that sign."""
    for _, group in groupby(line, lambda sign: sign.box):
        signs = list(group)
        text = "".join(sign.text for sign in signs)
        if len(signs) > 1 and RIGHT_TO_LEFT.search(text) and _is_turned(text):
            text = text[::-1]
        yield signs[0]._replace(text=text)


def _is_turned(letters: str) -> bool:
    return letters not in _ligatures() or letters[::-1] in _ligatures()


@cache
def _ligatures() -> set[str]:
    return {unicodedata.normalize("NFKD", chr(code)) for code in range(0xFB1D, 0xFEFD)}


def _with_accents(signs: list[Sign]) -> list[Sign]:
    """From the left. A vowel mark follows the letter that it stands over or under."""
    accents = [sign for sign in signs if all(map(unicodedata.combining, sign.text))]
    letters = sorted(set(signs) - set(accents), key=lambda sign: (_centre(sign), sign.place))
    bases = [number for number, sign in enumerate(letters) if not sign.text.isspace()]
    for accent in accents if bases else ():
        base = min(bases, key=lambda number: _distance(accent, letters[number]))
        letters[base] = letters[base]._replace(text=letters[base].text + accent.text)
    return letters if bases else accents


def _centre(sign: Sign) -> float:
    return (sign.box.left + sign.box.right) / 2


def _distance(accent: Sign, letter: Sign) -> tuple[float, float]:
    outside = max(letter.box.left - _centre(accent), _centre(accent) - letter.box.right, 0)
    return outside, abs(_centre(accent) - _centre(letter))


def _cells(signs: list[Sign]) -> Iterator[list[Sign]]:
    """Each with one space between its words."""
    cell: list[Sign] = []
    follows_a_space = False
    for sign in signs:
        if sign.text.isspace():
            follows_a_space = True
            continue
        if cell:
            last = cell[-1].box
            gap = sign.box.distance_from(last) / max(sign.box.height, last.height, 0.1)
            if gap > COLUMN_GAP:
                yield cell
                cell = []
            elif follows_a_space or gap > _WORD_GAP or _are_apart(cell[-1], sign):
                cell.append(sign._replace(text=" "))
        cell.append(sign)
        follows_a_space = False
    if cell:
        yield cell


def _are_apart(one: Sign, other: Sign) -> bool:
    earlier, later = sorted((one, other), key=lambda sign: sign.place)
    return later.is_after_space and later.place == earlier.place + len(earlier.text) + 1


def _as_read(seen: list[Sign], page_is_right_to_left: bool) -> list[Sign]:
    kinds = "".join(map(_kind, seen))
    if "R" not in kinds:
        return seen
    if _runs_from_the_right(kinds, page_is_right_to_left):
        return _from_the_right(seen, kinds)
    read = list(seen)
    for run in _QUOTED.finditer(kinds):
        part = slice(*run.span())
        read[part] = _from_the_right(seen[part], run[0])
    return read


def _kind(sign: Sign) -> str:
    first = sign.text[0]
    if first.isdecimal():
        return "9"
    if first.isalpha():
        return "R" if RIGHT_TO_LEFT.match(first) else "L"
    return first


def _runs_from_the_right(kinds: str, page_is_right_to_left: bool) -> bool:
    """A cell runs as its page does, unless both its ends and most of its letters run the other way."""
    letters = re.sub("[^RL]", "", kinds)
    other = "L" if page_is_right_to_left else "R"
    differs = letters[0] == letters[-1] == other and 2 * letters.count(other) > len(letters)
    return page_is_right_to_left != differs


def _from_the_right(seen: list[Sign], kinds: str) -> list[Sign]:
    """Numbers and Latin words are turned twice."""
    signs = list(seen)
    for run in _LEFT_TO_RIGHT.finditer(kinds):
        part = slice(*run.span())
        signs[part] = reversed(seen[part])
    signs.reverse()
    for pair in _BRACKETS:
        _face_inwards(signs, *pair)
    return signs


def _face_inwards(signs: list[Sign], opening: str, closing: str) -> None:
    """A bracket is stored as it is typed or as it looks, and PDFium mirrors some. Its place tells which."""
    texts = [" ", *(sign.text for sign in signs), " "]
    depth = 0
    for number, sign in enumerate(signs):
        if sign.text in (opening, closing):
            is_first = texts[number].isspace()
            is_last = texts[number + 2] in " .,:;!?،؛؟"
            opens = is_first if is_first != is_last else not depth
            depth = max(depth + (1 if opens else -1), 0)
            signs[number] = sign._replace(text=opening if opens else closing)
