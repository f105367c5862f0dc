"""The keyboard: for prompts, and while work runs, when keys are kept for the next prompt."""

from __future__ import annotations

import asyncio
import os
import select
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import dropwhile, takewhile
from typing import Any, TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.application import create_app_session, run_in_terminal
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_done, to_filter
from prompt_toolkit.formatted_text import AnyFormattedText
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyBindings, KeyPress
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Window
from prompt_toolkit.output import ColorDepth, Output
from prompt_toolkit.output.plain_text import PlainTextOutput
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.utils import is_dumb_terminal

from aia.spec.messages import Line
from aia.terminal.bursts import BurstReader
from aia.terminal.live import ERASE_DOWN
from aia.terminal.mode import TerminalMode
from aia.terminal.typed_ahead import Entry, after_escape, entries

_ESCAPE_SECONDS = 0.05
_DRAWING_WAITS_SECONDS = 0.3
"""For keys that have come already. On a slow machine, an entered line would otherwise be drawn twice."""


class _Output(Vt100_Output):
    def erase_down(self) -> None:
        self.write_raw(ERASE_DOWN)


class Keyboard:
    def __init__(self, terminal: TextIO, mode: TerminalMode, on_key: Callable[[], None]) -> None:
        source = mode.source
        self._mode = mode
        self._input = Vt100Input(source)
        self._input.stdin_reader = BurstReader(source.fileno(), encoding=source.encoding)
        self._output: Output = PlainTextOutput(terminal)
        if not is_dumb_terminal():
            # With `enable_cpr`, each prompt would wait for the terminal's reply.
            self._output = _Output.from_pty(terminal, os.environ.get("TERM"), ColorDepth.from_env())
            self._output.enable_cpr = False
        self._on_key = on_key
        self._pressed = asyncio.Event()
        self._kept: list[KeyPress] = []
        self._escaped_at: int | None = None
        """How many of the kept keys came before the Esc that stops the work."""
        self._listening: ExitStack | None = None
        self._active: PromptSession[str] | None = None

    def new_prompt(self, **options: Any) -> PromptSession[str]:
        # Only a prompt that is given no output of its own heeds TERM=dumb.
        with create_app_session(self._input, self._output):
            prompt: PromptSession[str] = PromptSession(
                input=self._input,
                enable_suspend=True,
                output=None if is_dumb_terminal() else self._output,
                **options,
            )
        prompt.app.max_render_postpone_time = _DRAWING_WAITS_SECONDS
        return prompt

    @staticmethod
    def show_below(prompt: PromptSession[str], text: Callable[[], AnyFormattedText]) -> None:
        """Adds rows right under the prompt's line. Its own toolbar would need the terminal's reply."""
        rows = Window(FormattedTextControl(text), dont_extend_height=True)
        prompt.layout.current_window.dont_extend_height = to_filter(True)
        whole = prompt.layout.container
        assert isinstance(whole, HSplit)
        whole.children.append(ConditionalContainer(rows, ~is_done))

    async def read(self, prompt: PromptSession[str], message: Any, draft: Document) -> str:
        """Runs the prompt, starting with the keys that were typed ahead."""
        self._mode.hold_keys(signals=False)
        if self._listening:
            self.stop_listening()
            self._keep_waiting_keys()
            # Enter alone, pressed while waiting, would end the chat.
            self._kept = list(dropwhile(lambda press: press.data.isspace(), self._kept))
        store_typeahead(self._input, self._kept)
        self._kept = []
        self._escaped_at = None
        try:
            return await self._run(prompt, message, draft)
        finally:
            self.listen()

    async def ask(self, question: str, text: str = "") -> str:
        """A line that starts as `text`. Esc stops the work that asks, as Ctrl+C does."""
        keys = KeyBindings()
        keys.add("escape")(lambda event: event.app.exit(exception=KeyboardInterrupt))
        prompt = self.new_prompt(key_bindings=keys)
        prompt.app.ttimeoutlen = prompt.app.timeoutlen = _ESCAPE_SECONDS
        return await self.answer(prompt, question, text or self._take_begun_line())

    def _take_begun_line(self) -> str:
        """What was typed of a line when nothing listened, as in a one-shot run. Its rest alone may be `y`."""
        with self._input.raw_mode():
            self._keep_waiting_keys()
        begun = entries(self._kept)[-1]
        del self._kept[len(self._kept) - len(begun.keys) :]
        return begun.line.text.lstrip()

    async def answer(self, prompt: PromptSession[str], question: Any, text: str = "") -> str:
        """Runs the prompt. Keys typed before the question was shown do not answer it."""
        with self._input.raw_mode():
            self._keep_waiting_keys()
        return await self._run(prompt, question, text)

    async def _run(self, prompt: PromptSession[str], message: Any, text: str | Document) -> str:
        self._active = prompt
        try:
            return await prompt.prompt_async(
                message, default=text, handle_sigint=False, set_exception_handler=False
            )
        finally:
            self._active = None
            self._kept += get_typeahead(self._input)

    @property
    def is_prompting(self) -> bool:
        return self._active is not None and self._active.app.is_running

    def above_prompt(self, print_it: Callable[[], None]) -> None:
        run_in_terminal(print_it)

    @property
    def typed_ahead(self) -> list[Entry]:
        """The lines that the kept keys make, less the blank ones."""
        return [each for each in entries(self._kept) if each.shown.strip()] if self._listening else []

    def is_mid_line(self) -> bool:
        """Whether a line has been begun while work runs, and is not yet entered."""
        if self._listening and self._mode.has_keys:  # the loop has been too busy to read them
            self._keep()
        return any(not each.entered for each in self.typed_ahead)

    async def end_of_line(self) -> None:
        """Waits until the line that is being typed is entered or cleared."""
        while self.is_mid_line():
            self._pressed.clear()
            await self._pressed.wait()

    def take_entered(self, is_wanted: Callable[[Line], bool]) -> list[Entry]:
        """The entered lines up to the first that is not wanted. The input line no longer gets their keys."""
        entered = (each for each in entries(self._kept) if each.entered)
        taken = list(takewhile(lambda each: not each.shown.strip() or is_wanted(each.line), entered))
        del self._kept[: sum(len(each.keys) for each in taken)]
        return [each for each in taken if each.shown.strip()]

    def forget_typed(self) -> list[Entry]:
        """Drops what was typed before the work was stopped, and returns it."""
        end = len(self._kept) if self._escaped_at is None else self._escaped_at
        dropped = [each for each in entries(self._kept[:end]) if each.shown.strip()]
        del self._kept[:end]
        self._escaped_at = None
        return dropped

    def listen(self) -> None:
        """Keeps what is typed from now on, without the terminal's echo."""
        self._mode.hold_keys(signals=True)
        self._listening = ExitStack()
        self._listening.enter_context(self._input.attach(self._keep))

    def stop_listening(self) -> None:
        if self._listening:
            self._listening.close()
            self._listening = None

    @contextmanager
    def released(self) -> Iterator[None]:
        was_listening = self._listening is not None
        self.stop_listening()
        try:
            yield
        finally:
            if was_listening:
                self.listen()

    def _keep_waiting_keys(self) -> None:
        """Throwing them away could lose the end of a paste, which would then swallow every later key."""
        while not self._input.closed and select.select([self._input.fileno()], [], [], 0)[0]:
            self._kept += self._input.read_keys()

    def _keep(self) -> None:
        # The reader has waited for the rest of an escape sequence, so what is left is the key itself.
        fresh = self._input.read_keys() + self._input.flush_keys()
        if (after := after_escape(fresh)) is not None:
            stopping = self._escaped_at is not None
            del fresh[after - 1]
            self._escaped_at = len(self._kept) + after - 1
            if not stopping:  # a second signal would end the work's cleaning up
                signal.raise_signal(signal.SIGINT)
        self._kept += fresh
        self._pressed.set()
        self._on_key()
