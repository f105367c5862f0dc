"""Work that is being written, in panes: side by side where there is room, or else one above another."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from aia.base.text import printable
from aia.spec.screen import Activity, Screen
from aia.terminal.activities import activity_rows, mark, seconds
from aia.terminal.live import has_colour, last_rows, styled
from aia.terminal.markdown import MarkdownTail
from aia.terminal.markdown.styled import cells
from aia.terminal.redrawing import overwritten

_NARROWEST = 46  # what a name, a model, a time and a count of tokens need
_LOWEST = 3  # a heading and two rows
_TALLEST = 12
_GUTTER = 3
_SMALL_WINDOW = 60
_CHARACTERS_PER_TOKEN = 4
_PLAIN_TAIL = 8000


class Grid(NamedTuple):
    panes: int
    columns: int
    width: int
    """Of one pane, as is the height."""
    height: int


def _folds(width: int) -> int:
    """The rows that one row becomes if the window is made small.

    What that pushes off the top can never be erased, so the panes leave room for it.
    """
    return math.ceil(width / _SMALL_WINDOW)


def lay_out(wanted: int, others: int, width: int, height: int) -> Grid:
    """As many panes as fit, with a line left for each of the rest and for the `others`."""
    most_columns = max(1, (width + _GUTTER) // (_NARROWEST + _GUTTER))
    for panes in range(min(wanted, most_columns * height), 0, -1):
        tiers = math.ceil(panes / most_columns)
        lines = min(wanted - panes + others, height // 2)
        room = max((height - lines) // _folds(width), min(height - lines, 2 * _LOWEST))
        pane_height = min(room // tiers, _TALLEST)
        if pane_height >= _LOWEST:
            columns = math.ceil(panes / tiers)
            return Grid(panes, columns, (width + _GUTTER) // columns - _GUTTER, pane_height)
    return Grid(0, 1, width, 0)


class Pane:
    """The end of what one activity has written. Each piece is read once, however many frames show it."""

    def __init__(self, activity: Activity, screen: Screen, width: int) -> None:
        self.width = width
        self._activity = activity
        self._redact = screen.redact
        self._pieces_read = 0
        self._characters = 0
        self._plain = ""
        self._markdown: MarkdownTail | None = None
        if activity.is_markdown and screen.markdown:
            self._markdown = MarkdownTail(width, color=has_colour())

    def rows(self, height: int) -> list[str]:
        fresh = self._activity.pieces[self._pieces_read :]
        self._pieces_read += len(fresh)
        text = "".join(fresh)
        self._characters += len(text)
        if self._markdown:
            self._markdown.feed(printable(text))
            return [self._heading(), *self._markdown.pending(height - 1)]
        self._plain = (self._plain + text)[-_PLAIN_TAIL:]
        lines = printable(overwritten(self._redact(self._plain))).rstrip().split("\n")[-height:]
        rows = [row for line in lines for row in last_rows(line, self.width, height) or [""]]
        return [self._heading(), *rows[1 - height :]]

    def _heading(self) -> str:
        activity = self._activity
        figures = seconds(activity)
        if activity.ended and activity.tokens:
            figures += f" · {activity.tokens:,} tokens"
        elif activity.is_markdown and self._characters:  # a server counts the tokens only at the end
            figures += f" · ~{math.ceil(self._characters / _CHARACTERS_PER_TOKEN):,} tokens"
        room = self.width - len(figures) - 3
        label = activity.label
        if activity.is_markdown and len(label) > room:  # a model is known by the last part of its name
            label = re.sub(r"\[.*/", "[", label)
        name = self._fitted(label, room)
        state = self._fitted(activity.state.removeprefix("writing"), room - cells(name) - 1)
        details = f"{state} {figures}".lstrip()
        rule = "─" * (self.width - cells(name + details) - 4)
        details = f"{details} {rule}".rstrip()
        return f"{mark(activity)} {styled(name, 'bold')} {styled(details, 'notice')}"

    def _fitted(self, text: str, width: int) -> str:
        line = " ".join(printable(self._redact(text))[:1000].split())
        if cells(line) <= width:
            return line
        line = line[: max(width, 0)]
        while line and cells(line) >= width:
            line = line[:-1]
        return line and f"{line}…"


class Panes:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._panes: dict[Activity, Pane] = {}

    def rows(self, activities: Sequence[Activity], width: int, height: int) -> list[str]:
        """Panes for the work that writes, and under them a line for each of the rest."""
        wanting = self._wanting(activities)
        grid = lay_out(len(wanting), len(activities) - len(wanting), width, height)
        chosen = set(sorted(wanting, key=lambda each: not each.pieces)[: grid.panes])
        self._panes = {each: self._pane(each, grid.width) for each in wanting if each in chosen}
        drawn = [pane.rows(grid.height) for pane in self._panes.values()]
        rows = []
        for first in range(0, len(drawn), grid.columns):
            rows += _side_by_side(drawn[first : first + grid.columns], grid.width)
        rest = [each for each in activities if each not in chosen]
        return rows + activity_rows(rest, width, max(1, height - len(rows)), self._screen.redact)

    def _wanting(self, activities: Sequence[Activity]) -> list[Activity]:
        """The work that should have a pane if there is room."""
        running = [each for each in activities if each.ended is None]
        # A robot that has yet to speak keeps its place, so that the others do not jump when it starts.
        robots_write = any(each.is_markdown and each.pieces for each in activities)
        wanting = {each for each in running if each.pieces or (each.is_markdown and robots_write)}
        # A finished draft stays to be read, until other work needs its place.
        finished = [each for each in self._panes if each.ended and each.is_draft and each in activities]
        wanting.update(finished[: max(len(self._panes) - len(wanting), 0)])
        return [each for each in activities if each in wanting]

    def _pane(self, activity: Activity, width: int) -> Pane:
        pane = self._panes.get(activity)
        return pane if pane and pane.width == width else Pane(activity, self._screen, width)


def _side_by_side(panes: list[list[str]], width: int) -> list[str]:
    # The cursor is sent to each pane's column, since terminals disagree on how wide some characters are.
    bar = styled("│", "notice")
    starts = ["", *(f"\x1b[{n * (width + _GUTTER) - 1}G{bar} " for n in range(1, len(panes)))]
    return ["".join(map(str.__add__, starts, row)) for row in zip_longest(*panes, fillvalue="")]
