"""`/shell COMMAND`. A tag's value goes to the shell in a variable, so that it is never read as code."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from aia import AiaError, Session, shorten

from .consent import shell_was_asked_for
from .outside import as_utf8
from .scanner import Piece

_TOKEN = re.compile(r"""\\.|\$?\(\(|\)\)|\$\(|["'`()]""", re.DOTALL)
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "$(": ")", "((": "))", "$((": "))"}
_AS_ONE_WORD = {"'": """'"${%s}"'""", '"': "${%s}"}


async def run_typed(session: Session, command: str) -> str:
    if not session.settings["flags.shell"]:
        raise AiaError("/shell runs a command, and --no-shell is set.")
    if session.settings["script"] == "-" and not shell_was_asked_for(session):
        raise AiaError("A piped script runs commands only with --shell.")
    output = await run(session, [Piece("shell_code", command)])
    if not output.strip():
        session.notice("The command gave no output.")
    return output


async def run(session: Session, parts: Sequence[Piece | str]) -> str:
    """The output of a line in which the pieces are code, and the strings are values."""
    command = ""
    values: dict[str, str] = {}
    for part in parts:
        if isinstance(part, Piece):
            command += part.source
        else:
            variable = f"PROMPT_VALUE_{len(values) + 1}"
            values[variable] = as_utf8(part)
            command += _reference(variable, part, _innermost_open(command))
    if not command.strip():
        raise AiaError("Usage: /shell COMMAND")
    return await session.inputs.command(as_utf8(command.strip()), env=os.environ | values)


def _reference(variable: str, value: str, opened: str) -> str:
    if not opened.endswith("(("):
        return _AS_ONE_WORD.get(opened, '"${%s}"') % variable
    # In arithmetic, bash evaluates even a variable's value.
    if not re.fullmatch(r"-?[0-9]+", value):
        raise AiaError(f"'{shorten(value)}' is no whole number, so it cannot go in the shell's arithmetic.")
    return value


def _innermost_open(code: str) -> str:
    """The quote or bracket in which the code ends, or ''."""
    opened = [""]
    for token in _TOKEN.findall(code):
        if opened[-1] == "'":
            if token.endswith("'"):  # A backslash escapes nothing here.
                opened.pop()
        elif token == _CLOSERS.get(opened[-1]):
            opened.pop()
        elif token == "))":
            while opened[-1] in ("(", "$(") and token:
                opened.pop()
                token = token[1:]
        elif token in _CLOSERS and (opened[-1] != '"' or token[0] in "$`"):
            opened.append(token)
    return next((each for each in opened if each.endswith("((")), opened[-1])
