"""A session's screen in an editor: AIA's own words join the message, and its questions are the editor's."""

from __future__ import annotations

import re
from collections.abc import Sequence

from acp import schema

from aia import Approval, EmbeddedScreen, Session, Verdict, fenced, printable

from .calls import Calls
from .speech import Channel

_MARKUP = re.compile(r"[\\`*_\[\]<]")


class EditorScreen(EmbeddedScreen):
    can_ask = True

    def __init__(self, server: Session, message: Channel, calls: Calls) -> None:
        self._server = server
        self._message = message
        self._calls = calls
        self._answering = False
        self._held: list[str] = []
        """Notices that wait for a prompt, or for the end of a call."""
        self._errors: list[str] = []
        """They wait for the end of the prompt, whose reply may tell one of them."""

    def open(self) -> None:
        """A prompt begins. Between prompts an editor has no message to put words in."""
        self._answering = True
        self.release()

    def close(self, failure: str) -> None:
        self._held += self._errors
        self._errors = []
        self.release(but=failure)
        self._answering = False

    def release(self, but: str = "") -> None:
        """Shows what was held, except what only repeats a call's result or a prompt's error."""
        held, self._held = self._held, []
        for text in dict.fromkeys(held):
            if not (but and (text in but or text.endswith(but))):
                self._message.paragraph(_as_aside(text))

    def say(self, text: str, style: str = "plain") -> None:
        if not text.strip():
            return
        if not self._answering:
            self._server.screen.say(text)  # the editor's log
            if style != "plain":
                self._held.append(text)
        elif style == "error":
            self._errors.append(text)
        elif style == "warning" and self._calls.any_open:
            self._held.append(text)
        elif style == "diff":
            self._message.paragraph(fenced(printable(text), "diff"))
        else:
            self._message.paragraph(_as_aside(text))

    def write(self, text: str) -> None:
        self._message.paragraph(fenced(text))

    def write_markdown(self, text: str) -> None:
        self._message.paragraph(text)

    async def approve(self, approval: Approval) -> Verdict:
        return await self._calls.approve(approval)

    async def choose(self, question: str, choices: Sequence[str], default: str) -> str | None:
        """A choice becomes buttons. For a question that takes words, nobody is there."""
        if not self._answering:
            return None
        text = question.strip()
        title = text.rpartition("\n")[2]
        return await self._calls.ask(title, "" if text == title else text, list(map(_option, choices)))


def _option(choice: str) -> schema.PermissionOption:
    name = {"y": "Yes", "n": "No"}.get(choice, choice)
    return schema.PermissionOption(
        option_id=choice, name=name, kind="reject_once" if choice == "n" else "allow_once"
    )


def _as_aside(text: str) -> str:
    """AIA's words as Markdown that shows them as they are. Several lines may be columns, or a diff."""
    text = printable(text).strip("\n")
    return fenced(text) if "\n" in text else "> " + _MARKUP.sub(r"\\\g<0>", text.strip())
