"""Running text. Its line breaks are kept, as models write verse and addresses without marking them."""

from . import inline
from .styled import EMPTY, PLAIN, Styled, wrap

_LONGEST_HEADER = 4000
_MOST_LINES = 12  # that may wait for a span to close


def window(width: int) -> int:
    """How many characters may wait for a span to close: about half a screen."""
    return min(max(10 * width, 600), 1500)


class Paragraph:
    def __init__(self, line: str, width: int, style: int = PLAIN) -> None:
        self.style = style
        self.last_line = ""  # while it is held whole, and so may turn out to be a table's header
        self._width = width
        self._source = ""
        self._row = EMPTY  # styled already, but with room for more words
        self._start(line)

    def is_title(self) -> bool:
        """Whether a line of dashes below is more likely an underline than a rule."""
        return self._source == self.last_line and not self._source.rstrip().endswith((".", ":", "!", "?"))

    def add(self, line: str) -> list[Styled]:
        rows = self.extend("\n")
        if self._source.count("\n") >= _MOST_LINES:
            self._source = self._source[self._release(self._source, rows) :]
        self._start(line)
        return rows

    def settle(self) -> list[Styled]:
        """Let go of a line too long to be a header."""
        return self.extend("") if len(self.last_line) > _LONGEST_HEADER else []

    def extend(self, text: str) -> list[Styled]:
        """Continue the last line. Where the text is cut depends on the text alone, not on how it came."""
        self.last_line = ""
        source = self._source + text
        start = 0
        size = window(self._width)
        rows: list[Styled] = []
        while len(source) - start > size:
            start += self._release(source[start : start + size], rows)
        self._source = source[start:]
        return rows

    def take_last_line(self) -> str:
        line = self.last_line
        self.last_line = ""
        self._source = self._source.removesuffix(line)
        return line

    def close(self, *, unfinished: bool = False) -> list[Styled]:
        rows = self.extend("") + self._wrap(self._source.rstrip(), unfinished)
        return rows if rows[-1].text else rows[:-1]

    def _start(self, line: str) -> None:
        self._source += line
        self.last_line = line

    def _release(self, source: str, rows: list[Styled]) -> int:
        """Add most of the source to the rows, and return how much."""
        cut = inline.safe_cut(source)
        *full, self._row = self._wrap(source[:cut])
        rows += full
        return cut

    def _wrap(self, source: str, unfinished: bool = False) -> list[Styled]:
        source = source.replace("\t", "    ").replace("  \n", "\n")
        content = self._row + inline.render(source, self.style, unfinished=unfinished)
        return wrap(content, self._width, whole_addresses=True)
