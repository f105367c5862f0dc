"""From chunks to lines, and from rows to terminal text."""

from collections import deque
from io import StringIO

from .blocks import Document
from .paragraph import window
from .styled import Styled, chop, styled

_LONGEST_PREVIEW = 4000
_TALLEST_PANE = 100
_MARKS = " \t>*_#`~|:=+-"


class MarkdownStream:
    """Renders an answer as it arrives. The result is the same wherever the chunks are cut.

    The text must hold no control characters but newline and tab.
    """

    def __init__(self, width: int, *, color: bool = True) -> None:
        self._width = max(width, 2)
        self._color = color
        self._document = Document(self._width, color)
        self._long = window(self._width)
        self._line = StringIO()  # the unfinished line, while it is held back
        self._flowing = False  # the unfinished line is long prose, and goes to the document as it comes

    def feed(self, text: str) -> str:
        """Take a chunk, and return the lines that are now final."""
        *finished, rest = text.split("\n")
        for line in finished:
            if self._flowing or self._line.tell() or len(line) > self._long:
                self._continue_line(line)
                self._end_line()
            else:
                self._document.add(line)
        self._continue_line(rest)
        return self._take_rows()

    def resize(self, width: int) -> None:
        """Blocks that begin from now on get this width."""
        self._width = max(width, 2)
        self._document.resize(self._width)

    def pending(self, height: int) -> list[str]:
        """How the text that is not yet final looks so far: its last rows, none wider than the screen."""
        if height < 1:
            return []
        parts = [part for row in self._unsettled()[-height:] for part in chop(row, self._width)]
        return self._paint(parts[-height:])

    def close(self) -> str:
        """Return all that was held back."""
        if self._line.tell():
            self._end_line()
        self._document.close()
        return self._take_rows()

    def _unsettled(self) -> list[Styled]:
        draft = self._document.fork()
        # Of a giant line, only the end is shown. Skipping whole rows keeps it still as it grows.
        skipped = max(self._line.tell() - _LONGEST_PREVIEW, 0) // self._width * self._width
        self._line.seek(skipped)
        line = self._line.read()
        # Marks alone may yet become a bullet, a rule, a fence or bold text, and would flicker.
        if line.strip(_MARKS) and not skipped:
            draft.add(line)
        draft.close(unfinished=True)
        return [*draft.rows, styled(line)] if skipped else draft.rows

    def _continue_line(self, text: str) -> None:
        if self._flowing:
            self._document.extend(text)
            return
        was_short = self._line.tell() <= self._long
        self._line.write(text)
        if was_short and self._line.tell() > self._long:
            line = self._line.getvalue()
            if not self._document.needs_whole(line[: self._long]):
                self._line = StringIO()
                self._flowing = True
                self._document.add(line[: self._long])
                self._document.extend(line[self._long :])

    def _end_line(self) -> None:
        if not self._flowing:
            self._document.add(self._line.getvalue())
        self._line = StringIO()
        self._flowing = False

    def _take_rows(self) -> str:
        rows = self._document.rows
        self._document.rows = []
        return "\n".join(self._paint(rows)) + "\n" if rows else ""

    def _paint(self, rows: list[Styled]) -> list[str]:
        return [row.paint() if self._color else row.text for row in rows]


class MarkdownTail(MarkdownStream):
    """For a pane: nothing is printed for good, and `pending` gives the last rows of all the text."""

    def __init__(self, width: int, *, color: bool) -> None:
        super().__init__(width, color=color)
        self._document = Document(self._width, color=False)  # code is highlighted once, in the answer
        self._settled: deque[Styled] = deque(maxlen=_TALLEST_PANE)

    def _take_rows(self) -> str:
        self._settled += self._document.rows
        self._document.rows = []
        return ""

    def _unsettled(self) -> list[Styled]:
        return [*self._settled, *super()._unsettled()]
