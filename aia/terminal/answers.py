"""An answer on its way to standard output: as written for a pipe, rendered for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia.base.text import printable
from aia.spec.screen import AnswerStream
from aia.terminal.live import has_colour, last_rows, styled, terminal_size

if TYPE_CHECKING:
    from aia.terminal.console import Console


class ConsoleAnswer(AnswerStream):
    """Gathers text until the console's next frame, so that cost follows time and not the number of chunks."""

    def __init__(self, console: Console, label: str) -> None:
        self._console = console
        self._label = label
        self._unwritten: list[str] = []
        self._thought = ""
        self._begun = self._paused = False

    def write(self, text: str) -> None:
        first = not self._begun
        if first:
            self._end_thought()
            self._begun = True
            text = self._console.begin_answer(self._label) + text
        elif self._paused:
            self._end_thought()
            text = "\n\n" + text
        self._paused = False
        self._unwritten.append(text)
        self._console.refresh(now=first)

    def think(self, text: str) -> None:
        lines, _, self._thought = (self._thought + text).rpartition("\n")
        if lines.strip():
            self._console.say(lines, "notice")

    def pause(self) -> None:
        self._end_thought()
        self._paused = self._begun
        self._console.frame()

    def close(self) -> None:
        self._end_thought()
        self._console.end_answer()

    def take(self, *, last: bool) -> str:
        """What can now be printed for good."""
        text = "".join(self._unwritten)
        self._unwritten = []
        return text

    def preview(self, height: int) -> list[str]:
        """Rows for what is not settled yet."""
        width = terminal_size(self._console.terminal or self._console.out)[0]
        return [styled(row, "notice") for row in last_rows(printable(self._thought.strip()), width, height)]

    def _end_thought(self) -> None:
        self.think("\n")


class PipedAnswer(ConsoleAnswer):
    _line_open = False

    def take(self, *, last: bool) -> str:
        if text := super().take(last=last):
            self._line_open = not text.endswith("\n")
        return text + "\n" if last and self._line_open else text


class PlainAnswer(ConsoleAnswer):
    """On a terminal with Markdown off. An unfinished line waits, so that a notice cannot split it."""

    _line = ""

    def take(self, *, last: bool) -> str:
        lines, newline, self._line = (self._line + printable(super().take(last=last))).rpartition("\n")
        settled = lines + newline
        if self._line and (last or self._paused):
            settled += self._line + "\n"
            self._line = ""
        return settled

    def preview(self, height: int) -> list[str]:
        return last_rows(self._line, terminal_size(self._console.out)[0], height) or super().preview(height)


class RenderedAnswer(ConsoleAnswer):
    def __init__(self, console: Console, label: str) -> None:
        super().__init__(console, label)
        self._start_document()

    def take(self, *, last: bool) -> str:
        self._markdown.resize(terminal_size(self._console.out)[0])
        settled = self._markdown.feed(printable(super().take(last=last)))
        if last or self._paused:
            settled += self._markdown.close()
            self._start_document()
        return settled

    def preview(self, height: int) -> list[str]:
        return self._markdown.pending(height) or super().preview(height)

    def _start_document(self) -> None:
        from aia.terminal.markdown import MarkdownStream

        self._markdown = MarkdownStream(terminal_size(self._console.out)[0], color=has_colour())
