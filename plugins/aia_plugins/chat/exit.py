"""`/exit` and `/quit`, for the listings. The input line and a script know the words by themselves."""

from __future__ import annotations

from aia import AiaError, Directive, Session, hookimpl


def no_chat_to_end(session: Session, _: str) -> None:
    raise AiaError("/exit ends a chat or a script, on a line of its own. A program closes its session.")


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("exit", "End the chat", no_chat_to_end, aliases=("quit",), bare=True)]
