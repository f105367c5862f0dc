"""Keeping the user's keys out of requests. One can come in with any file, pipe or command."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aia.base.errors import AiaError
from aia.base.secrets import PLACEHOLDER
from aia.base.text import shorten
from aia.spec.messages import Message, Transcript
from aia.spec.provider import Request

if TYPE_CHECKING:
    from aia.engine.session import Session


class Redactor:
    """For the requests of one piece of work. Each starts with the last one's messages, which are done."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._secrets = 0
        self._given: Transcript = ()
        self._cleaned: Transcript = ()

    def sendable(self, request: Request) -> Request:
        """The request with no key in it."""
        secrets = self._session.secrets.count
        is_continued = secrets == self._secrets and request.messages[: len(self._given)] == self._given
        done = self._cleaned if is_continued else ()
        self._cleaned = (*done, *map(self._clean_message, request.messages[len(done) :]))
        self._given = request.messages
        self._secrets = secrets
        return request._replace(system=self._clean(request.system), messages=self._cleaned)

    def _clean_message(self, message: Message) -> Message:
        text = self._clean(message.text)
        return message if text == message.text else message._replace(text=text)

    def _clean(self, text: str) -> str:
        try:
            text.encode()
        except UnicodeEncodeError as error:
            near = shorten(text[max(0, error.start - 20) : error.end + 20].encode(errors="replace").decode())
            raise AiaError(f"'{near}' is not UTF-8 text, so it is not sent.") from None
        secrets = self._session.secrets
        hidden = secrets.hide_from_model(text)
        if hidden != text:
            for name in secrets.names_in(text):
                self._session.warn_once(f"The text holds {name}. Models get {PLACEHOLDER} in its place.")
        return hidden
