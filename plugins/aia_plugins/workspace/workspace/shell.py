"""The shell that runs a robot's commands, and the small part of its grammar that AIA can vouch for."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from functools import cache
from typing import NamedTuple

# Whatever could redirect, substitute, escape or start a job is missing from a word.
_WORD = r"""(?:[\w./=:,@%+*?~\[\]-]|'[^'\n]*'|"[^"$`\\\n]*")+"""
_QUIETING = r"(?<= )(?:2>&1|2?> ?/dev/null)(?![^ &|;])"
_TOKEN = re.compile(rf" *(?:(?P<join>&&|\|\||[;|])|{_QUIETING}|(?P<word>{_WORD}))")
# Builtins such as `test -v` and `printf -v` run a substitution in an array's index, even a quoted one.
_SUBSTITUTING_INDEX = re.compile(r"(?s)[^[]*\[.*(\$[({]|`)")
_KEYWORDS = re.compile(r"if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc|\[\[")
_MOST_CHARS = 4000


class Part(NamedTuple):
    """One program with its arguments."""

    join: str
    """What stands before it: `&&`, `||`, `;`, `|`, or '' for the first."""
    typed: tuple[str, ...]
    """Its words with their quotes, which decide whether `*` and `~` are expanded."""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(shlex.split(word)[0] for word in self.typed)


def parts_of(command: str) -> list[Part]:
    """The plain commands that a line joins. There are none if the shell could make anything else of it."""
    command = command.strip(" \n")
    if len(command) > _MOST_CHARS:
        return []
    parts = [Part("", ())]
    place = 0
    while place < len(command):
        token = _TOKEN.match(command, place)
        if not token:
            return []
        place = token.end()
        if token["join"]:
            parts.append(Part(token["join"], ()))
        elif token["word"]:
            parts[-1] = Part(parts[-1].join, (*parts[-1].typed, token["word"]))
    return parts if all(map(_is_plain, parts)) else []


def _is_plain(part: Part) -> bool:
    if not part.typed or _KEYWORDS.fullmatch(part.typed[0]):
        return False
    # Where an assignment may stand, bash reads from `a[` to the next `]` as one word, past any `;`.
    program = next((word for word in part.typed if not re.match(r"\w+\+?=", word)), "")
    return "[" not in program and not any(map(_SUBSTITUTING_INDEX.match, part.words))


def shell() -> str:
    """bash, since models write for it, or else /bin/sh."""
    return _bash(os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))) or "/bin/sh"


@cache
def _bash(path: str) -> str | None:
    """It is looked up once, so that one which a command leaves on the PATH is not run."""
    return shutil.which("bash", path=path)
