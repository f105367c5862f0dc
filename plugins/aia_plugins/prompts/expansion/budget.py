"""One allowance of work for a prompt and all that it includes. It bounds both time and memory."""

from __future__ import annotations

from typing import Any

from aia import AiaError

CHARACTERS_PER_STEP = 200
STEPS_PER_CALL = 250
"""For work outside the template: a command, a helper or a directive."""


class OverBudget(AiaError):
    """A template loops or grows too much."""


class Budget:
    def __init__(self, steps: int) -> None:
        self.limit = self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise OverBudget(
                f"The template loops or grows past {self.limit:,} steps. "
                "The setting limits.template_steps raises this."
            )

    def reserve(self, characters: int) -> None:
        """Counts a text against the budget before it is made."""
        self.spend(max(characters, 0) // CHARACTERS_PER_STEP)

    def weigh(self, value: Any) -> int:
        """Counts a value against the budget at about its printed length, which it returns."""
        length, waiting = 0, [value]
        while waiting:
            item = waiting.pop()
            length += 1
            if isinstance(item, str):
                length += len(item)
            elif isinstance(item, int):
                length += item.bit_length() // 3
            elif isinstance(item, list | tuple | dict):
                self.spend(len(item))
                waiting += [*item, *item.values()] if isinstance(item, dict) else item
        self.reserve(length)
        return length
