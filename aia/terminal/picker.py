"""A list to pick from, which narrows as the user types."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from aia.terminal.fuzzy import ranked
from aia.terminal.keyboard import Keyboard

_MOST_ROWS = 12
_MOVES = {"up": -1, "c-p": -1, "s-tab": -1, "down": 1, "c-n": 1, "tab": 1, "pageup": -10, "pagedown": 10}


class Picker:
    def __init__(self, keyboard: Keyboard, title: str, lines: Mapping[str, str]) -> None:
        self._keyboard = keyboard
        self._title = title
        self._lines = lines
        self._matches = list(lines)
        self._chosen = 0
        self._prompt = keyboard.new_prompt(key_bindings=self._bindings(), erase_when_done=True)
        self._prompt.default_buffer.on_text_changed += self._narrow
        keyboard.show_below(self._prompt, self._rows)

    async def run(self, query: str) -> str:
        """The key of the line that is picked. Escape raises `EOFError`."""
        self._matches = ranked(query, self._lines)
        return await self._keyboard.answer(self._prompt, [("bold", f"{self._title}: ")], query)

    def _narrow(self, buffer: Buffer) -> None:
        self._matches = ranked(buffer.text, self._lines)
        self._chosen = 0

    def _rows(self) -> StyleAndTextTuples:
        height = max(1, min(_MOST_ROWS, self._prompt.output.get_size().rows - 3))
        first = max(0, self._chosen - height + 1)
        rows: StyleAndTextTuples = []
        for number, key in enumerate(self._matches[first : first + height], first):
            if number == self._chosen:
                rows.append(("bold ansicyan", f"▸ {self._lines[key]}\n"))
            else:
                rows.append(("", f"  {self._lines[key]}\n"))
        count = f"  {len(self._matches):,} of {len(self._lines):,}"
        return [*rows, ("dim", f"{count} · type to narrow, Enter picks, Esc leaves")]

    def _bindings(self) -> KeyBindings:
        keys = KeyBindings()

        def move(event: KeyPressEvent, step: int) -> None:
            self._chosen = max(0, min(self._chosen + step, len(self._matches) - 1))

        for name, step in _MOVES.items():
            keys.add(name)(partial(move, step=step))

        @keys.add("enter")
        def pick(event: KeyPressEvent) -> None:
            if self._matches:
                event.app.exit(result=self._matches[self._chosen])

        @keys.add("escape", eager=True)
        def leave(event: KeyPressEvent) -> None:
            event.app.exit(exception=EOFError)

        return keys
