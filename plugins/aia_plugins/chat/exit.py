"""`exit`, `/exit` and `/quit`: the lines that end a chat or a script."""

from __future__ import annotations

from aia import AiaError, Directive, ExitCheck, Service, Session, hookimpl


class ExitWords:
    def is_exit(self, text: str) -> bool:
        return text.strip().lower() in ("exit", "/exit", "/quit")


def no_chat_to_end(session: Session, _: str) -> None:
    """Reached only from a prompt file or a program, since a chat and a script ask `ExitWords` first."""
    raise AiaError("/exit ends a chat or a script, on a line of its own. A program closes its session.")


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("exit", "End the chat", no_chat_to_end, aliases=("quit",), bare=True)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ExitCheck, ExitWords())]
