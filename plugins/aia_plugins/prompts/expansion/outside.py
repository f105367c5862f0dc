"""What a prompt takes from outside: the output of commands, and the values of variables."""

from __future__ import annotations

import os

from aia import AiaError, Session, decode, is_secret_name

from .budget import STEPS_PER_CALL, Budget
from .consent import Consent, may_be_private
from .scanner import Piece


def as_utf8(text: str) -> str:
    """The text in a form that reaches a program as UTF-8, whatever the locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


class Outside:
    """The output of commands and the values of variables, each fetched once, when first reached."""

    def __init__(self, session: Session, budget: Budget, consent: Consent) -> None:
        self._session = session
        self._budget = budget
        self._consent = consent
        self._outputs: dict[str, str | None] = {}
        self._variables: dict[str, str | None] = {}

    async def value(self, piece: Piece) -> str | None:
        """The value of a command or variable. `None` means that it stays as it is written."""
        if piece.kind == "variable":
            return await self._variable(piece)
        if piece.slot not in self._outputs:
            self._outputs[piece.slot] = await self._output(piece)
        return self._outputs[piece.slot]

    async def environment(self, name: str, *, strict: bool) -> str | None:
        """The value of `ENV[name]`. A withheld variable gives its name or, if `strict`, an error."""
        if name not in os.environ:
            return None
        if strict and is_secret_name(name):
            raise AiaError(f"{name} looks like a secret.")
        value = await self._variable(Piece("variable", f"${name}", code=name))
        if value is None and strict:
            raise AiaError(f"{name} may be private.")
        return f"${name}" if value is None else value

    async def _output(self, command: Piece) -> str | None:
        if not await self._consent.allows(command):
            return None
        self._budget.spend(STEPS_PER_CALL)
        output = await self._session.inputs.command(as_utf8(command.code))
        self._budget.reserve(len(output))
        return output.rstrip("\n")

    async def _variable(self, piece: Piece) -> str | None:
        name = piece.code
        if name in os.environ and name not in self._variables:
            value = None
            if is_secret_name(name):
                self._session.notice(
                    f"{piece.source} looks like a secret, so its name is sent and not its value."
                )
            elif not may_be_private(name) or await self._consent.allows(piece):
                value = decode(os.fsencode(os.environ[name]), piece.source)
            self._variables[name] = value
        return self._variables.get(name)
