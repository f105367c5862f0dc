"""The choice that a target names: by its letter, its text or its position."""

from __future__ import annotations

import re
from string import ascii_uppercase
from typing import Any

from aia import AiaError, Session, shorten

from .choices import Choices
from .formats import cell_text

_READINGS = {"text": "a choice's text", "0": "a position from 0", "1": "a position from 1"}

Target = str | dict[str, str]
"""A letter, or else one for each way to read the target."""


class ChoiceTargets:
    """The targets of one file. `C` or `2` may be a choice's own text, and the other targets tell if it is."""

    def __init__(self) -> None:
        self._numbered = _NumberedTargets()
        self._has_texts = self._has_letters = False
        self._doubtful_place = ""
        self._number_reading = ""

    def add(self, place: str, cell: Any, choices: Choices, has_types: bool) -> Target:
        target = cell_text(cell).strip()
        named, spelled = choices.named_by(target), choices.with_text(target)
        if named is None and re.fullmatch(r"\d{1,3}", target):
            return self._numbered.add(place, cell, choices, has_types)
        if named is None and spelled is None:
            named = choices.named_by(target.upper())
        letters = {"letter": named, "text": spelled}
        found = {reading: ascii_uppercase[at] for reading, at in letters.items() if at is not None}
        if not found:
            raise AiaError(f"{place}: the target '{shorten(target)}' is none of the choices.")
        self._has_letters |= spelled is None
        self._has_texts |= named is None
        if len(set(found.values())) == 1:
            return min(found.values())
        self._doubtful_place = self._doubtful_place or place
        return found

    def settle(self, session: Session, source: str) -> None:
        """Once all are added. Raises if they do not show how they are meant."""
        self._number_reading = self._numbered.reading(session, source, self._has_texts)
        doubt = f"{self._doubtful_place}: the target is one choice's letter and another's text."
        if self._doubtful_place and self._has_letters and self._has_texts:
            raise AiaError(f"{doubt} Give all the targets as letters.")
        if self._doubtful_place and not (self._has_letters or self._has_texts):
            session.notice(f"{doubt} It is read as the letter.")

    def letter(self, target: Target) -> str:
        if isinstance(target, str):
            return target
        if "letter" in target:
            return target["text" if self._has_texts else "letter"]
        return target[self._number_reading]


class _NumberedTargets:
    """Among choices, `2` may be a text or a position. The whole file is read in one way that fits it all."""

    def __init__(self) -> None:
        self._fitting = set(_READINGS)
        self._differing: set[frozenset[str]] = set()
        self._usual: list[str] | None = None

    def add(self, place: str, cell: Any, choices: Choices, has_types: bool) -> dict[str, str]:
        number = int(cell)
        positions = {"text": choices.with_text(str(cell).strip()), "0": number, "1": number - 1}
        letters = {
            reading: ascii_uppercase[position]
            for reading, position in positions.items()
            if position is not None and 0 <= position < len(choices.texts)
        }
        self._fitting &= letters.keys()
        if not self._fitting:
            raise AiaError(f"{place}: the target '{number}' is none of the choices. Give its letter.")
        self._differing |= {frozenset((a, b)) for a in letters for b in letters if letters[a] != letters[b]}
        counted_from = [] if choices.counted_from is None else [str(choices.counted_from)]
        if has_types and isinstance(cell, str):
            self._usual = ["text", *counted_from]
        else:  # a sheet's cell does not show whether it was a number or a text
            self._usual = counted_from if has_types or "text" not in self._fitting else []
        return letters

    def reading(self, session: Session, source: str, is_beside_texts: bool) -> str:
        if self._usual is None:
            return ""
        likely = ["text", *self._usual] if is_beside_texts else self._usual
        usual = [each for each in likely if each in self._fitting]
        if not usual and any(pair <= self._fitting for pair in self._differing):
            readings = " or ".join(_READINGS[each] for each in sorted(self._fitting))
            raise AiaError(f"{source}: each target could be {readings}. Give the targets as letters.")
        reading = usual[0] if usual else min(self._fitting)
        if len(self._fitting) > 1 or not usual:
            session.notice(f"{source}: a target that is a number is read as {_READINGS[reading]}.")
        return reading
