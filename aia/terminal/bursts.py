"""What a terminal sends, made into the keys and pastes that prompt_toolkit knows."""

from __future__ import annotations

import re
import select

from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.input.posix_utils import PosixStdinReader

_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"
_ALT_ENTER = "\x1b\r"
_PATIENCE = 0.005  # for more of what may be a paste
_PATIENCE_IN_A_PASTE = 0.1

_TEXT_AFTER_LINE_END = re.compile(r"(?<!\x1b)[\r\n][ \t]*+(?:\x1b\[[\d;]*m)*+[^\s\x00-\x1f\x7f]")
_SEQUENCE = re.compile(r"\x1b(?:\[\[[A-E]|\[[0-?]*[ -/]*[@-~]|O\d?[@-~]|[\]P_][^\a\x1b]*(?:\a|\x1b\\))")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*|O)?\Z")
# The two forms in which terminals report a key with its modifiers.
_MODIFIED_KEYS = (
    re.compile(r"\x1b\[(?P<code>\d{1,6})(?:;(?P<modifiers>\d{1,3}))?u"),
    re.compile(r"\x1b\[27;(?P<modifiers>\d{1,3});(?P<code>\d{1,6})~"),
)
_SHIFT = 1
_ALT = 2
_CTRL = 4


class BurstReader(PosixStdinReader):
    """Brackets the pastes that the terminal has not, and lets no key's escape sequence pass for text."""

    _in_brackets = False

    def read(self, count: int = 1 << 16) -> str:
        rest = self._read_burst(count)
        known = []
        while rest:
            if self._in_brackets:
                pasted, bracket, rest = rest.partition(_PASTE_END)
                known += [pasted, bracket]
            else:
                unmarked, bracket, rest = rest.partition(_PASTE_START)
                known += [_interpreted(unmarked), bracket]
            self._in_brackets ^= bool(bracket)
        return "".join(known)

    def _read_burst(self, count: int) -> str:
        """All that comes at once. A paste may arrive in parts, and a single letter waits for nothing."""
        parts = [super().read(count)]
        is_paste = False
        while parts[-1] and not parts[-1].endswith(_PASTE_END):
            latest = "".join(parts[-2:])
            is_paste = is_paste or bool(_TEXT_AFTER_LINE_END.search(latest))
            if is_paste or _UNFINISHED.search(latest):
                patience = _PATIENCE_IN_A_PASTE
            elif latest.endswith(("\r", "\n")) or len(_SEQUENCE.sub("", latest)) > 1:
                patience = _PATIENCE
            else:
                break
            if not select.select([self.stdin_fd], [], [], patience)[0]:
                break
            parts.append(super().read(count))
        return "".join(parts)


def _interpreted(burst: str) -> str:
    """Nobody types past a line's end in the time of one read, so that is a paste."""
    if _TEXT_AFTER_LINE_END.search(burst):
        return _PASTE_START + burst.replace(_PASTE_END, "") + _PASTE_END
    return _SEQUENCE.sub(lambda found: _known_key(found[0]), burst)


def _known_key(sequence: str) -> str:
    """The same key as an ordinary terminal sends it, or nothing if it has no meaning here."""
    for form in _MODIFIED_KEYS:
        if found := form.fullmatch(sequence):
            return _plain_key(int(found["code"]), int(found["modifiers"] or 1) - 1)
    if sequence == "\x1bOM":  # the keypad's Enter
        return "\r"
    return sequence if sequence in ANSI_SEQUENCES else ""


def _plain_key(code: int, modifiers: int) -> str:
    key = chr(code)
    if key == "\r" and modifiers & (_SHIFT | _ALT | _CTRL):
        return _ALT_ENTER
    if not (key.isascii() or key.isprintable()):  # keys such as Caps Lock have private codes
        return ""
    if modifiers & _CTRL and key.isascii() and key.isalpha():
        key = chr(code & 0x1F)
    elif modifiers & _SHIFT:
        key = key.upper()
    return f"\x1b{key}" if modifiers & _ALT else key
