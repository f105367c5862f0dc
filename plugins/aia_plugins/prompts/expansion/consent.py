"""Who may run a command or read a variable. It depends on where the text came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from aia import Line, Session, TemplateHelper, is_secret_name

from .scanner import Piece

_HARMLESS = ("HOME", "USER", "LOGNAME", "PWD", "OLDPWD", "SHELL", "TERM", "LANG", "TZ", "TMPDIR", "EDITOR")


def may_be_private(variable: str) -> bool:
    """Whether its value needs consent. An unset one has none, and a secret's is never sent."""
    return variable in os.environ and variable not in _HARMLESS and not is_secret_name(variable)


class Consent:
    """The user's own prompt file, which may do anything."""

    async def allows(self, piece: Piece) -> bool:
        """Whether a command may run, or a variable that may be private be read."""
        return True

    async def allows_all(self, actions: Sequence[str]) -> bool:
        return True


class TypedLine(Consent):
    """Consent for a typed line: one question for each command and variable, as it is reached."""

    def __init__(self, session: Session, line: Line) -> None:
        self._session = session
        self._line = line

    async def allows(self, piece: Piece) -> bool:
        session = self._session
        always: set[str] = session.state("expansion", set)
        if self._line.origin == "script" or piece.kind in always or shell_was_asked_for(session):
            return True
        question = (
            f"Run {piece.source} ?" if piece.kind == "command" else f"Send the value of {piece.source}?"
        )
        answer = None
        if self._line.origin == "typed":
            answer = await session.choose(
                f"{question} (a: always in this chat, n: send it as text)", "yna", "n"
            )
        if answer == "a":
            always.add(piece.kind)
        elif answer is None:
            session.notice(f"{piece.source} is sent as text. With --shell it is expanded.")
        return answer in ("y", "a")


class OutsideFile(Consent):
    """Consent for a file outside the prompts directory: one question for all that it would do."""

    def __init__(self, session: Session, path: Path) -> None:
        self._session = session
        self._path = path
        self._agreed = False

    async def allows(self, piece: Piece) -> bool:
        return self._agreed

    async def allows_all(self, actions: Sequence[str]) -> bool:
        session = self._session
        listing = "".join(f"\n  {action}" for action in dict.fromkeys(actions))
        if session.screen.can_ask:
            session.show(f"{self._path} is outside the prompts directory, and would run or read:{listing}")
        answer = await session.choose("Allow these? (n: send them as text)", "yn", "n")
        if answer is None:
            session.warn_once(
                f"{self._path} is outside the prompts directory and nobody is here to ask, "
                "so its commands, variables, helpers and directives are sent as text."
            )
        self._agreed = answer == "y"
        return self._agreed


def shell_was_asked_for(session: Session) -> bool:
    """Whether the user turned the shell on. `shell: true` in a config file only repeats the default."""
    return session.settings["flags.shell"] and session.settings.source("flags.shell") == "command line"


def actions(session: Session, pieces: Sequence[Piece]) -> Iterator[str]:
    """Each command, private variable, helper call and directive, as written."""
    reaching_out = {"ENV", *(helper.name for helper in session.registry.all(TemplateHelper))}
    for index, piece in enumerate(pieces):
        for part in (piece, *piece.inner):
            if part.kind == "command":
                yield f"$({part.code})"
            elif part.kind == "variable" and may_be_private(part.code):
                yield part.source
        if piece.kind == "directive":
            end = next(n for n in range(index, len(pieces)) if pieces[n].kind == "line_end")
            yield "".join(part.source for part in pieces[index:end]).strip()
        elif piece.is_tag and reaching_out & set(re.findall(r"[^\W\d]\w*", piece.code)):
            yield piece.source.strip()
