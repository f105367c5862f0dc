"""Where a session's words go. This one shows nothing."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from aia.base.errors import describe
from aia.spec.approval import Approval, Verdict

Style = Literal["plain", "notice", "warning", "error", "diff"]
_WORDS = {"yes": "y", "no": "n", "always": "a"}


class Activity:
    """A live line: who is doing what, and for how long."""

    __public__ = "label state hidden started ended pieces tokens done total show progress write"

    def __init__(self, label: str) -> None:
        self.label = label
        self.state = ""
        self.hidden = False
        self.started = time.monotonic()
        self.ended: float | None = None
        self.pieces: list[str] = []
        """What it has written so far, for a screen that shows work as it comes."""
        self.tokens: int | None = None
        """The tokens that a robot has written, once its server has told."""
        self.done = 0
        self.total = 0
        self.is_markdown = False
        """Whether the pieces are a robot's words."""
        self.is_draft = False
        """Whether they will not be printed as soon as they are whole."""
        self.on_write: Callable[[], None] = lambda: None

    def show(self, state: str, *, hidden: bool = False) -> None:
        """Changes the words after the label. It is cheap, and any thread may call it."""
        self.state = state
        self.hidden = hidden

    def progress(self, done: int, total: int, state: str = "") -> None:
        """As `show`, with a bar for `done` of `total`. With a total of 0, only the count shows."""
        self.done = done
        self.total = total
        self.show(state)

    def write(self, text: str) -> None:
        """Adds text that is shown only while the work lasts, such as a draft or a command's output."""
        self.pieces.append(text)
        self.on_write()


class AnswerStream:
    """One answer on its way to the user. Nothing shows until it has text."""

    def write(self, text: str) -> None: ...

    def think(self, text: str) -> None: ...

    def pause(self) -> None:
        """Tools run now. What comes after them is a new paragraph."""

    def close(self) -> None: ...


class Screen:
    """`session.screen`. Subclass it to put a session in another interface."""

    __public__ = """
        can_ask in_order markdown width out_width redact say write write_markdown answer rule ask edit pick
        activity released approve choose
    """

    can_ask = False
    """Whether a person is there to answer a question."""
    in_order = True
    """Whether a crew's answers come in the crew's order, and not each as it is finished."""
    wants_markdown: Callable[[], bool] = staticmethod(lambda: True)

    @property
    def markdown(self) -> bool:
        """Whether the answer that opens now should be rendered."""
        return self.wants_markdown()

    @markdown.setter
    def markdown(self, value: bool) -> None:
        self.wants_markdown = lambda: value

    @property
    def width(self) -> int:
        """The columns that `say` can fill, or 0 if there is no limit."""
        return 0

    @property
    def out_width(self) -> int:
        """The columns that `write` can fill, or 0 if standard output is not a terminal."""
        return 0

    redact: Callable[[str], str] = str
    """Hides the session's keys. What `say` gets has been through it already."""

    def say(self, text: str, style: Style = "plain") -> None:
        """Anything that is not an answer."""

    def write(self, text: str) -> None:
        """A result for standard output, as it stands."""

    def write_markdown(self, text: str) -> None:
        """As `write`, but a terminal draws it as it does an answer."""
        self.write(text)

    def answer(self, label: str = "") -> AnswerStream:
        """Opens an answer. `label` is a line of Markdown to go above it."""
        return AnswerStream()

    def rule(self, character: str = "─") -> None:
        """A line across a chat."""

    async def ask(self, question: str) -> str | None:
        """The line that the user types, or `None` if nobody can. A unified diff in it is coloured."""
        return None

    async def choose(self, question: str, choices: Sequence[str], default: str) -> str | None:
        """The letter or number that the user picks, or `None` if nobody can. By default it uses `ask`."""
        letters = "/".join(letter.upper() if letter == default else letter for letter in choices)
        while (typed := await self.ask(f"{question} [{letters}] ")) is not None:
            word = typed.strip().lower() or default
            letter = _WORDS.get(word, word)
            if letter in tuple(choices):
                return letter
        return None

    async def approve(self, approval: Approval) -> Verdict | None:
        """The user's answer about a call, or `None` if nobody can give one. By default it uses `ask`."""
        while (typed := await self.ask(self.redact(approval.text))) is not None:
            if verdict := approval.verdict(typed):
                return verdict
            self.say("Answer yes or no. A yes takes no other words, but a no may give a reason.", "notice")
        return None

    async def edit(self, text: str) -> str | None:
        """The text as the user changes it on a line, or `None` if nobody can."""
        return await self.ask(f"{text}\nIn its place: ")

    async def pick(self, title: str, choices: Mapping[str, str], query: str = "") -> str | None:
        """The key of the line that the user picks by typing parts of it, or `None` if none is picked."""
        return None

    @contextmanager
    def activity(self, label: str) -> Iterator[Activity]:
        """A live line for as long as the block runs."""
        activity = Activity(label)
        self._track(activity)
        try:
            yield activity
            activity.state = "done"
        except BaseException as error:
            activity.state = f"failed: {describe(error)}"
            raise
        finally:
            activity.ended = time.monotonic()

    @contextmanager
    def released(self) -> Iterator[None]:
        """Hands the terminal to another program, such as an editor."""
        yield

    def _track(self, activity: Activity) -> None: ...


class EmbeddedScreen(Screen):
    """A screen inside another program, such as an editor, which draws tool calls from the turn's events.

    So AIA prints no lines about them. The program's lines are data: after a directive, nothing is expanded.
    """

    __public__ = ""
