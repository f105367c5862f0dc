"""A code block's lines as they arrive, sorted into code and what follows the block."""

from __future__ import annotations

from copy import copy
from typing import NamedTuple

from aia.base.fence_ends import LOOKAHEAD_CHARS, BlockEnd, Undecided


class Sorted(NamedTuple):
    code: list[str]
    """Lines that are now known to be code."""
    after: list[str] | None = None
    """Once the block has ended, the lines that came after it."""


class OpenFence:
    """Asks `BlockEnd` at each fence, and holds back the lines after one that is undecided."""

    def __init__(self, opening_line: str, mark: str, info: str) -> None:
        self._search = BlockEnd(opening_line[: opening_line.index(mark)], mark, info, len(opening_line))
        self._context = [opening_line]  # lines already given out, from where no string was open
        self._held: list[str] = []
        self._held_size = 0

    def __copy__(self) -> OpenFence:
        twin = object.__new__(OpenFence)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        return twin

    def add(self, line: str) -> Sorted:
        is_fence = self._search.is_fence(line)
        if not (is_fence or self._held):
            self._context.append(line)
            return Sorted([line])
        self._held.append(line)
        self._held_size += len(line) + 1
        may_decide = is_fence or len(self._held) == 2 or not line.strip()  # a paragraph may refute a string
        if may_decide or self._held_size > LOOKAHEAD_CHARS:
            return self._sort(complete=False)
        return Sorted([])

    def finish(self) -> Sorted:
        """Sorts the lines that are held, since no more will come."""
        return self._sort(complete=True) if self._held else Sorted([])

    def _sort(self, *, complete: bool) -> Sorted:
        lines = [*self._context, *self._held]
        text = "\n".join(lines) + "\n"
        try:
            ending = self._search.find(text, complete=complete)
            code_end = ending.start() if ending else len(text)
        except Undecided as doubt:
            ending = None
            code_end = doubt.position
        count = text.count("\n", 0, code_end)
        code = lines[len(self._context) : count]
        if ending:
            return Sorted(code, lines[count + 1 :])
        kept_from = text.rfind("\n", 0, self._search.settled) + 1
        self._search.settled -= kept_from
        self._context = lines[text.count("\n", 0, kept_from) : count]
        self._held = lines[count:]
        self._held_size = len(text) - code_end
        return Sorted(code)
