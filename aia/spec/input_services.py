"""The services that the chat's input line and a script ask for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from aia.spec.messages import Line

if TYPE_CHECKING:
    from aia.engine.session import Session


class ExitCheck(Protocol):
    """Knows the lines that end a chat or a script. Every one is asked."""

    def is_exit(self, text: str) -> bool: ...


class InputHistory(Protocol):
    """Keeps what is typed at the input line from one chat to the next."""

    def load(self, session: Session) -> Sequence[Line]:
        """The entries to recall, oldest first."""

    def append(self, session: Session, line: Line) -> None: ...


def is_exit(session: Session, text: str) -> bool:
    return any(check.is_exit(text) for check in session.services(ExitCheck))
