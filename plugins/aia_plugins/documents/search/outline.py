"""What a passage needs from above it to be understood alone: its headings, and its table's header."""

from __future__ import annotations

import re
from collections.abc import Sequence

_MOST_LINE = 200
_MOST_HEADER = 1000
_MOST_PARENTS = 4
_HEADER_WITHIN = 20  # lines
_HEADING = re.compile(r"(#{1,6}) \S")
_UNDER_HEADER = re.compile(r"\|?( *:?-+:? *\|)+( *:?-+:? *)?")
_WIDE_GAP = re.compile(r" {2,}")


class Outline:
    """Follows a text from its top. This one knows nothing that a passage would need."""

    def follow(self, piece: str) -> None:
        """Takes in the next piece of the text."""

    def above(self, passage: str) -> list[str]:
        """The lines that a passage which starts here belongs under."""
        return []


class Rows(Outline):
    """CSV. Its header is its first line that is more than half full, since a title may stand above it."""

    def __init__(self, text: str) -> None:
        lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
        filled = [len(re.findall(r'"[^"]*"|[^,;\t"]*[^,;"\s][^,;\t"]*', line)) for line in lines]
        is_named = lines[0].startswith("[Sheet ")
        rows = range(is_named, len(lines))
        header = next((n for n in rows if 2 * filled[n] > max(filled[is_named:])), 0)
        titles = [_cut(lines[n], _MOST_LINE) for n in range(header) if filled[n]][:_MOST_PARENTS]
        self._lines = [*titles, _cut(lines[header], _MOST_HEADER)]
        self._has_begun = False

    def follow(self, piece: str) -> None:
        self._has_begun = True

    def above(self, passage: str) -> list[str]:
        return self._lines if self._has_begun else []


class Markdown(Outline):
    def __init__(self) -> None:
        self._headings: list[str] = []
        self._header: list[str] = []
        self._previous = ""
        self._in_code = False

    def follow(self, piece: str) -> None:
        for line in piece.removesuffix("\n").split("\n"):
            if line.startswith(("```", "~~~")):
                self._in_code = not self._in_code
            elif not self._in_code and _HEADING.match(line):
                self._headings = [*self._parents(line), _cut(line, _MOST_LINE)]
            if "|" in line and _UNDER_HEADER.fullmatch(line.strip()):
                self._header = [self._previous, line]
            elif "|" not in line:
                self._header = []
            elif self._header and not self._header[0].strip("| "):  # then its first row serves
                self._header[0] = line
            self._previous = line

    def above(self, passage: str) -> list[str]:
        header = self._header if "|" in passage.partition("\n")[0] else []
        return [*self._parents(passage), *(_cut(line, _MOST_HEADER) for line in header)]

    def _parents(self, line: str) -> list[str]:
        heading = None if self._in_code else _HEADING.match(line)
        return [each for each in self._headings if not (heading and each.startswith(heading[1]))]


class Columns(Outline):
    """A PDF's page, whose tables are set with spaces. A header is the widest line that has no figures."""

    def __init__(self) -> None:
        self._header = ""
        self._plain_lines = 0

    def follow(self, piece: str) -> None:
        for line in piece.split("\n"):
            cells = _cells(line)
            self._plain_lines = 0 if "  " in line else self._plain_lines + 1
            if self._plain_lines > 2:
                self._header = ""
            has_figures = any(re.fullmatch(r"[\W\d]*", cell) and not _is_year(cell) for cell in cells)
            if len(cells) > max(len(_cells(self._header)), 2) and not has_figures:
                self._header = line

    def above(self, passage: str) -> list[str]:
        is_in_table = any(len(_cells(line)) > 1 for line in passage.split("\n", 3)[:3])
        return [_cut(self._header, _MOST_HEADER)] if self._header and is_in_table else []


class Indented(Outline):
    """Code and the like, where a line belongs to the last one that is indented less."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def follow(self, piece: str) -> None:
        for line in piece.split("\n"):
            words = line.lstrip()
            if words and words[0] not in ")]}{#/*":  # a bracket or a comment names nothing
                depth = len(line) - len(words)
                while self._open and self._open[-1][0] >= depth:
                    self._open.pop()
                self._open.append((depth, line))

    def above(self, passage: str) -> list[str]:
        depth = len(passage) - len(passage.lstrip())
        return [_cut(line, _MOST_LINE) for each, line in self._open if each < depth][-_MOST_PARENTS:]


def _cells(line: str) -> Sequence[str]:
    return _WIDE_GAP.split(line.strip())


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))


def _cut(line: str, most: int) -> str:
    return line if len(line) <= most else f"{line[:most]}…"
