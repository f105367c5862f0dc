"""Finds the `@path` words of a line, and reads their files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from aia import Line, Material, Session, Turn, code_blocks, counted, in_thread, is_key_file

_CODE = r"(?<!`)(`++)(?s:.+?)(?<!`)\1(?!`)"
_WORD = r"""(?<![^\s(\[（，。：])@(?P<name>"[^"\n]+"|(?:\\ |[^\s`，。：？！）])+)"""
_PUNCTUATION = r"""(['’]s)?[.,;:!?)\]"']*$"""


async def bring_files(session: Session, line: Line, brought: dict[str, Material]) -> None:
    """Attaches the file of each word to the message, and notes it in `brought`."""
    for name in _file_names(session, line):
        if f"@{name}" not in brought:
            file = await _read(session, _path(name))
            brought[f"@{name}"] = file
            session.attach(file)


def tell_of_unsent(turn: Turn) -> None:
    """Where an `@path` stayed text, the user may believe that the model has the file."""
    for name in dict.fromkeys(_file_names(turn.session, Line(turn.written))):
        path = _path(name)
        is_attached = any(each.name == path.name for each in turn.attachments)
        if not (is_attached or f"File: {path}" in turn.prompt):
            turn.session.notice(f"{path} is not sent: @path brings a file only in a typed chat message.")


def _file_names(session: Session, line: Line) -> Iterator[str]:
    """The words that name a file and no robot, without the punctuation that follows them."""
    robots = {"crew", *(member.name.lower() for member in session.crew)}
    for word in _words(line):
        bare = re.sub(_PUNCTUATION, "", word)
        name = next((each for each in (word, bare) if os.path.isfile(_path(each))), None)
        if name and bare.lower() not in robots:
            yield name


def _words(line: Line) -> Iterator[str]:
    """What follows each typed @ that is outside code."""
    as_text = [*line.pasted, *((block.start, block.end) for block in code_blocks(line.text))]
    for match in re.finditer(f"{_CODE}|{_WORD}", line.text):
        if match["name"] and not any(start <= match.start() < end for start, end in as_text):
            yield match["name"][:4096]


def _path(word: str) -> Path:
    name = word[1:-1] if word[:1] == word[-1:] == '"' else word.replace("\\ ", " ")
    return Path(os.path.expanduser(name))


async def _read(session: Session, path: Path) -> Material:
    if is_key_file(path) and await session.choose(f"{path} may hold keys. Send it?", "yn", "n") != "y":
        session.notice(f"{path} is not sent, since it may hold keys.")
        return Material()
    file = await in_thread(session.inputs.material, path)
    size = file.attachments[0].media_type if file.attachments else counted(file.text.count("\n"), "line")
    session.notice(f"Sending {path} ({size}).")
    return file
