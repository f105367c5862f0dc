"""The chat's input line."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import DynamicKeyBindings, KeyBindings, KeyPressEvent, merge_key_bindings
from prompt_toolkit.keys import Keys

from aia.base.concurrency import resolve
from aia.spec.extensions import Key
from aia.spec.input_services import InputHistory, is_exit
from aia.spec.messages import Line
from aia.terminal.completion import ChatCompleter
from aia.terminal.keyboard import Keyboard
from aia.terminal.live import PROMPT
from aia.terminal.pastes import Pastes
from aia.terminal.plugin_keys import KeyPressed, PluginKeys
from aia.terminal.status_line import status_line

if TYPE_CHECKING:
    from aia.engine.session import Session

Interruptible = Callable[[Awaitable[None]], Awaitable[object]]
"""Does work that Ctrl+C may stop."""

_RECALLED_ENTRIES = 50
_PROMPT = [("bold", f"{PROMPT}\n")]


class _Recent(History):
    """prompt_toolkit's view of the entries, which are kept elsewhere."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[str] = []

    def replace(self, entries: list[str]) -> None:
        self._entries = entries
        self._loaded = False

    def load_history_strings(self) -> list[str]:
        return self._entries[::-1]

    def store_string(self, string: str) -> None: ...


class InputLine:
    def __init__(self, session: Session, keyboard: Keyboard, run: Interruptible) -> None:
        self._session = session
        self._keyboard = keyboard
        self._run = run
        self._entries: list[Line] = []
        self._recent = _Recent()
        self._pastes = Pastes()
        self._draft = Document()
        self._used: list[str] = []
        self._recalled: dict[str, list[str]] = {}
        self._prompt = keyboard.new_prompt(
            multiline=True,
            history=self._recent,
            key_bindings=merge_key_bindings(
                [DynamicKeyBindings(PluginKeys(session).bindings), self._bindings()]
            ),
            completer=ChatCompleter(session),
            complete_while_typing=False,
        )
        self._prompt.default_buffer.on_text_changed += self._note_recall
        keyboard.show_below(self._prompt, self._status)
        if history := session.service(InputHistory):
            self._entries = list(history.load(session))

    async def read(self) -> Line | None:
        """The next entry, or `None` if the user ends the chat."""
        self._pastes = Pastes()
        self._used = []
        self._recalled = dict(map(self._pastes.add_recalled, self._entries))
        self._recent.replace(list(self._recalled))
        try:
            line = self._pastes.line(await self._edited(), self._used)
        except (EOFError, KeyboardInterrupt):
            return None
        if not line.text.strip() or is_exit(self._session, line.text):
            return None
        self.remember(line)
        return line._replace(at_keyboard=True)

    async def _edited(self) -> str:
        self._draft = Document()
        while True:
            self._prompt.app.erase_when_done = False
            try:
                return await self._keyboard.read(self._prompt, _PROMPT, self._draft)
            except KeyPressed as press:
                self._draft = self._prompt.default_buffer.document
                await self._run(self._session.reporting(self._obey(press.key)))

    async def _obey(self, key: Key) -> None:
        typed = self._pastes.line(self._draft.text, self._used)
        async with self._session.working():
            result = await resolve(key.run(self._session, typed.text))
        if result is not None:
            text, self._used = self._pastes.folded(str(result), typed)
            self._draft = Document(text)

    def _status(self) -> StyleAndTextTuples:
        return [("dim", status_line(self._session, self._prompt.output.get_size().columns - 1))]

    def _note_recall(self, buffer: Buffer) -> None:
        if buffer.text in self._recalled or not buffer.text:
            self._used = list(self._recalled.get(buffer.text, ()))

    def remember(self, line: Line) -> None:
        """Adds a line to the history."""
        self._entries = [*(entry for entry in self._entries if entry != line), line][-_RECALLED_ENTRIES:]
        if history := self._session.service(InputHistory):
            history.append(self._session, line)

    def _bindings(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("enter")
        def send(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if buffer.complete_state and buffer.complete_state.current_completion:
                buffer.complete_state = None
            else:
                buffer.validate_and_handle()

        @keys.add("escape", "enter")
        def add_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        @keys.add("escape", "/")
        def keep_slash(event: KeyPressEvent) -> None:
            """An Esc that came too late to stop the work must not turn a directive into a message."""
            event.current_buffer.insert_text("/")

        @keys.add("c-c")
        def clear_or_end(event: KeyPressEvent) -> None:
            if event.current_buffer.text:
                event.current_buffer.text = ""
            elif self._session.armed:
                self._session.notice(f"/{self._session.armed.name} is no longer armed.")
                self._session.armed = None
            else:
                event.app.exit(exception=EOFError)

        @keys.add(Keys.BracketedPaste)
        def paste(event: KeyPressEvent) -> None:
            shown = self._pastes.add(event.data)
            event.current_buffer.insert_text(shown)
            self._used.append(shown)

        return keys
