"""The keyboard: for prompts, and while work runs, when keys are kept for the next prompt."""

from __future__ import annotations

import os
import select
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import dropwhile
from typing import Any, TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.application import create_app_session, run_in_terminal
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_done, to_filter
from prompt_toolkit.formatted_text import AnyFormattedText
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import ConditionalContainer, FormattedTextControl, HSplit, Window
from prompt_toolkit.output import ColorDepth, Output
from prompt_toolkit.output.plain_text import PlainTextOutput
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.utils import is_dumb_terminal

from aia.terminal.bursts import BurstReader
from aia.terminal.live import ERASE_DOWN
from aia.terminal.mode import TerminalMode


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
        self._kept: list[KeyPress] = []
        self._listening: ExitStack | None = None
        self._active: PromptSession[str] | None = None

    def new_prompt(self, **options: Any) -> PromptSession[str]:
        # Only a prompt that is given no output of its own heeds TERM=dumb.
        with create_app_session(self._input, self._output):
            return PromptSession(
                input=self._input,
                enable_suspend=True,
                output=None if is_dumb_terminal() else self._output,
                **options,
            )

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
        try:
            return await self._run(prompt, message, draft)
        finally:
            self.listen()

    async def ask(self, question: str, text: str = "") -> str:
        """A line that starts as `text`."""
        return await self.answer(self.new_prompt(), question, text)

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
    def typed_ahead(self) -> str:
        """The kept keys, as the line that they will make."""
        text = ""
        for press in self._kept[-500:] if self._listening else ():
            if press.key == Keys.Backspace:
                text = text[:-1]
            elif press.key in (Keys.ControlM, Keys.ControlJ):
                text += " ⏎ "
            elif press.key == Keys.BracketedPaste or not isinstance(press.key, Keys):
                text += press.data[-200:].replace("\r", " ").replace("\n", " ")
        return text if text.strip(" ⏎") else ""

    def forget_typed(self) -> None:
        self._kept = []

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
        self._kept += self._input.read_keys()
        self._on_key()
