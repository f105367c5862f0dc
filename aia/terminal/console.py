"""The screen of the `aia` command: answers on standard output, and all else on standard error."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from functools import cached_property
from typing import TYPE_CHECKING, TextIO, cast

from aia.base.text import printable, shorten
from aia.spec.screen import Activity, AnswerStream, Screen, Style
from aia.terminal.activities import activity_rows, without_ended_steps
from aia.terminal.answers import ConsoleAnswer, PipedAnswer, PlainAnswer, RenderedAnswer
from aia.terminal.live import (
    PROMPT,
    LiveRows,
    has_colour,
    in_foreground,
    is_dumb,
    last_rows,
    styled,
    terminal_size,
)
from aia.terminal.prints import Prints
from aia.terminal.suspending import tidy_at_ctrl_z

if TYPE_CHECKING:
    from aia.terminal.keyboard import Keyboard
    from aia.terminal.mode import TerminalMode
    from aia.terminal.panes import Panes

_FRAME_SECONDS = 0.05
_TYPED_ROWS = 4


class Console(Screen):
    def __init__(self, out: TextIO, err: TextIO) -> None:
        self.out = out
        self.err = err
        self.chatting = False
        """Whether answers get their `AI:` and turns their rules."""
        self.output_error: OSError | None = None
        self.on_output_error: Callable[[], object] = lambda: None
        self.out_is_terminal = out.isatty()
        self.in_order = not self.out_is_terminal
        self.terminal = err if err.isatty() else out if self.out_is_terminal else None
        self.can_ask = self.terminal is not None and in_foreground()
        self._live = LiveRows(self.terminal) if self.terminal and not is_dumb() else None
        self._activities: list[Activity] = []
        self._answer: ConsoleAnswer | None = None
        self._answers_in_turn = 0
        self._piping = False
        self._timer: asyncio.TimerHandle | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.get_ident()
        self._question = asyncio.Lock()
        self._held: list[tuple[TextIO, str]] | None = None

    @cached_property
    def mode(self) -> TerminalMode:
        from aia.terminal.mode import TerminalMode

        assert self.terminal
        return TerminalMode(self.terminal)

    @cached_property
    def keyboard(self) -> Keyboard:
        from aia.terminal.keyboard import Keyboard

        assert self.terminal
        return Keyboard(self.terminal, self.mode, on_key=lambda: self.refresh(now=True))

    @cached_property
    def _panes(self) -> Panes:
        from aia.terminal.panes import Panes

        return Panes(self)

    # What a session calls

    @property
    def width(self) -> int:
        return terminal_size(self.err)[0] if self.terminal is self.err else 0

    @property
    def out_width(self) -> int:
        return terminal_size(self.out)[0] if self.out_is_terminal else 0

    def say(self, text: str, style: Style = "plain") -> None:
        self._on_loop(lambda: self._aside(printable(text), style))

    def write(self, text: str) -> None:
        text = self.redact(text).removesuffix("\n") + "\n"
        self._print(self.out, printable(text) if self.out_is_terminal else text)

    def write_markdown(self, text: str) -> None:
        if not (self.out_is_terminal and self.markdown):
            return self.write(text)
        from aia.terminal.markdown import MarkdownStream

        document = MarkdownStream(self.out_width, color=has_colour())
        drawn = document.feed(printable(self.redact(text))) + document.close()
        self._print(self.out, f"\n{drawn}" if text.startswith("\n") else drawn)

    def answer(self, label: str = "") -> AnswerStream:
        kind = (RenderedAnswer if self.markdown else PlainAnswer) if self.out_is_terminal else PipedAnswer
        self._answer = kind(self, label)
        return self._answer

    def rule(self, character: str = "─") -> None:
        if self.chatting and self.terminal:
            self._answers_in_turn = 0
            self._aside(character * terminal_size(self.terminal)[0], "notice")

    async def ask(self, question: str) -> str | None:
        context, newline, last_line = printable(self.redact(question)).rpartition("\n")
        return await self._prompt(lambda: self.keyboard.ask(last_line), styled(context, "diff") + newline)

    async def edit(self, text: str) -> str | None:
        if self._live is None:
            return await super().edit(text)
        return await self._prompt(lambda: self.keyboard.ask("> ", text))

    async def pick(self, title: str, choices: Mapping[str, str], query: str = "") -> str | None:
        from aia.terminal.fuzzy import ranked

        if not (choices and self.can_ask):
            return None
        lines = {key: printable(self.redact(line)).replace("\n", " ") for key, line in choices.items()}
        if self._live is None:  # nothing can be redrawn here
            typed = await self.ask("\n".join([*map(lines.__getitem__, ranked(query, lines)), f"{title}: "]))
            return next(iter(ranked(typed, lines)), None) if typed else None
        from aia.terminal.picker import Picker

        return await self._prompt(lambda: Picker(self.keyboard, printable(title), lines).run(query))

    async def _prompt(self, read: Callable[[], Awaitable[str | None]], context: str = "") -> str | None:
        """One question at a time, with the keyboard to itself."""
        if not (self.can_ask and self.terminal):
            return None
        async with self._question:
            await self._let_typing_end()
            if context:  # where the question is, even if standard error is elsewhere
                self.frame()
                self._print(self.terminal, context)
            try:
                with self.released():
                    return await read()
            except EOFError:
                return None
            except KeyboardInterrupt:
                signal.raise_signal(signal.SIGINT)  # the key stops all the work, not this question alone
                await asyncio.Event().wait()
        return None

    async def _let_typing_end(self) -> None:
        """A question would take the rest of a line as its answer, and the `y` of `only` as a yes."""
        if "keyboard" in vars(self) and self.keyboard.is_mid_line():
            self.say("A question waits until you enter your line, or clear it with Ctrl+U.", "notice")
            await self.keyboard.end_of_line()

    @contextmanager
    def released(self) -> Iterator[None]:
        self.frame()
        self._draw([])
        self._held = []
        try:
            with ExitStack() as loans:
                for part in ("keyboard", "mode"):
                    if part in vars(self):
                        loans.enter_context(getattr(self, part).released())
                yield
        finally:
            held = self._held
            self._held = None
            for stream, text in held:
                self._print(stream, text)
            self.refresh()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For the whole run. The shell gets its terminal back as it was, at the end and at Ctrl+Z."""
        self._loop = asyncio.get_running_loop()
        prints = Prints(self.err, lambda text: self.say(self.redact(text)), self._is_busy)
        try:
            with ExitStack() as changes:
                changes.enter_context(closing(prints))
                if self.terminal:
                    changes.enter_context(tidy_at_ctrl_z(self._is_untidy, self.released))
                if self._live:
                    changes.enter_context(redirect_stdout(cast(TextIO, prints)))
                yield
        finally:
            self.clear()
            self._live = None

    @contextmanager
    def early_prompt(self) -> Iterator[None]:
        """Shows the chat's prompt while the line editor loads. Whatever is typed at it waits for that."""
        self.mode.hold_keys(signals=False)
        if self.mode.has_keys:  # they were pressed before there was a prompt
            self.keyboard.listen()
        else:
            self._draw([styled(PROMPT, "bold"), ""])
        try:
            yield
        finally:
            self._draw([])

    def _is_untidy(self) -> bool:
        lent = self._held is not None or self._prompting  # an editor or a prompt tidies up by itself
        return not lent and (self.chatting or self._is_busy())

    def _is_busy(self) -> bool:
        """Whether a prompt or live rows may be on the screen."""
        working = any(activity.ended is None for activity in self._activities)
        return working or self._prompting or bool(self._live and self._live.showing)

    @property
    def _prompting(self) -> bool:
        return "keyboard" in vars(self) and self.keyboard.is_prompting

    # What an answer calls

    def begin_answer(self, label: str) -> str:
        """The text to go before the answer's own."""
        first = self._answers_in_turn == 0
        self._answers_in_turn += 1
        self._piping = not self.out_is_terminal
        if self.chatting and first:
            self._aside("\nAI:", "bold")
        elif not first and (label or self.out_is_terminal):
            self._print(self.out, "\n")
        return f"{label}\n" if label else ""

    def end_answer(self) -> None:
        answer = self._answer
        self._answer = None
        self._piping = False
        if answer:
            self._print(self.out, answer.take(last=True))

    # Drawing

    def refresh(self, *, now: bool = False) -> None:
        if now:
            self.frame()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FRAME_SECONDS, self._tick)

    def frame(self) -> None:
        self._print(self.out, self._answer.take(last=False) if self._answer else "")

    def clear(self) -> None:
        """Takes the live rows away, as the work is over."""
        self._activities = [activity for activity in self._activities if activity.ended is None]
        self._draw([])

    def _tick(self) -> None:
        self._timer = None
        self.frame()

    def _track(self, activity: Activity) -> None:
        if self._live:
            if all(earlier.ended for earlier in self._activities):
                self._activities.clear()
            self._activities.append(activity)
            activity.on_write = lambda: self._written(activity)
            self.refresh()

    def _written(self, activity: Activity) -> None:
        if len(activity.pieces) == 1:  # the rest wait for the next frame
            self._on_loop(self.frame)

    def _on_loop(self, draw: Callable[[], None]) -> None:
        """Tools and readers speak from their threads, but only the loop's may draw."""
        if self._loop is None or threading.get_ident() == self._thread:
            draw()
        else:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(draw)

    def _aside(self, text: str, style: str) -> None:
        if self._answer:
            self.frame()
        self._print(self.err, (styled(text, style) if self.terminal is self.err else text) + "\n")

    def _print(self, stream: TextIO, text: str) -> None:
        if self._held is not None:
            self._held.append((stream, text))
        elif self._prompting:
            if text:
                self.keyboard.above_prompt(lambda: self._emit(stream, text))
        elif self._live and (stream is self.terminal or (stream is self.out and self.out_is_terminal)):
            self._draw(self._rows(), above=text)
        else:
            if text:
                self._draw([])  # the pipe may lead back to this terminal
                self._emit(stream, text)
            self._draw(self._rows())

    def _emit(self, stream: TextIO, text: str) -> None:
        try:
            stream.write(text)
            stream.flush()
        except OSError as error:
            if stream is self.out and not self.output_error:
                self.output_error = error
                self.on_output_error()

    def _draw(self, rows: list[str], above: str = "") -> None:
        if self._live:
            try:
                # A chat's keyboard sees to the echo, and a pipe may lead to a pager that does.
                self._live.draw(rows, above, stop_echo=self.out_is_terminal and not self.chatting)
            except OSError:  # the terminal is gone, and its hang-up signal ends the run
                self._live = None

    def _rows(self) -> list[str]:
        if not self._live or not self.terminal:
            return []
        width, height = terminal_size(self.terminal)
        rows = self._answer.preview(max(1, height // 2)) if self._answer else []
        if any(activity.ended is None for activity in self._activities):
            self.refresh()
            if not self._piping:
                rows += self._work_rows(width, max(1, height - len(rows) - 2))
        for entry in self.keyboard.typed_ahead[-_TYPED_ROWS:] if "keyboard" in vars(self) else ():
            mark = "waiting: " if entry.entered else "> "
            typed = printable(entry.shown).replace("\n", " ")
            room = width - len(mark)
            row = last_rows(shorten(typed, room) if entry.entered else typed, room, 1)[0]
            rows.append(styled(mark, "notice") + row)
        return rows[-height:]

    def _work_rows(self, width: int, height: int) -> list[str]:
        self._activities = without_ended_steps(self._activities)
        shown = [activity for activity in self._activities if not activity.hidden]
        if any(activity.pieces and (activity.ended is None or activity.is_draft) for activity in shown):
            return ["", *self._panes.rows(shown, width, height)]
        return activity_rows(shown, width, height, self.redact)
