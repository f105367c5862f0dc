"""What the keys that are pressed while work runs come to, with no line editor there to read them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from aia.spec.messages import Line
from aia.terminal.pastes import Pastes

_ENTER = (Keys.ControlM, Keys.ControlJ)
_WITH_ALT = (*_ENTER, Keys.Backspace, "b", "d", "f")
"""A terminal sends these editing keys with Esc before them."""


class Entry(NamedTuple):
    """One line, and the keys that made it."""

    shown: str
    line: Line
    keys: Sequence[KeyPress]
    entered: bool


def after_escape(keys: Sequence[KeyPress]) -> int | None:
    """Where the keys after the last press of Esc itself begin, if it was pressed."""
    for at in reversed(range(len(keys))):
        following = keys[at + 1].key if at + 1 < len(keys) else None
        # A longer sequence, such as that of Alt+Left, is also read as Esc and a second key.
        if keys[at].data == "\x1b" and following not in _WITH_ALT:
            return at + 1
    return None


def entries(keys: Sequence[KeyPress]) -> list[Entry]:
    """The lines that were entered, and then the one that is being typed."""
    found = []
    draft = _Draft()
    start = 0
    for at, press in enumerate(keys):
        with_alt = at > 0 and keys[at - 1].key == Keys.Escape
        if press.key in _ENTER and not with_alt:
            found.append(draft.entry(keys[start : at + 1], entered=True))
            draft = _Draft()
            start = at + 1
        else:
            draft.press(press, with_alt=with_alt)
    return [*found, draft.entry(keys[start:], entered=False)]


class _Draft:
    """A line that the commonest editing keys work on. The other keys do nothing."""

    def __init__(self) -> None:
        self._before = ""
        self._after = ""
        """The text on each side of the cursor."""
        self._pastes = Pastes()
        self._used: list[str] = []

    def entry(self, keys: Sequence[KeyPress], *, entered: bool) -> Entry:
        shown = self._before + self._after
        line = self._pastes.line(shown, self._used)._replace(at_keyboard=True)
        return Entry(shown, line, keys, entered)

    def press(self, press: KeyPress, *, with_alt: bool) -> None:
        key = press.key
        if key in _ENTER:
            self._before += "\n"
        elif key == Keys.ControlW or (key == Keys.Backspace and with_alt):
            self._before = re.sub(r"\S*\s*\Z", "", self._before, count=1)
        elif key == Keys.Backspace:
            self._before = self._before[:-1]
        elif key == Keys.Delete:
            self._after = self._after[1:]
        elif key == Keys.ControlU:
            self._before = ""
        elif key == Keys.BracketedPaste:
            self._used.append(self._pastes.add(press.data))
            self._before += self._used[-1]
        elif isinstance(key, Keys):
            self._move(key)
        elif not with_alt:
            self._before += press.data

    def _move(self, key: Keys) -> None:
        text = self._before + self._after
        cursor = len(self._before)
        places = {Keys.Left: max(0, cursor - 1), Keys.Right: cursor + 1}
        places |= {Keys.Home: 0, Keys.ControlA: 0, Keys.End: len(text), Keys.ControlE: len(text)}
        cursor = places.get(key, cursor)
        self._before = text[:cursor]
        self._after = text[cursor:]
