"""Finds the `@path` words of a line, and reads their files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from aia import Line, Material, Session, code_blocks, counted, in_thread, is_key_file

_CODE = r"(?<!`)(`++)(?s:.+?)(?<!`)\1(?!`)"
_WORD = r"""(?<![^\s(\[（，。：])@(?P<name>"[^"\n]+"|(?:\\ |[^\s`，。：？！）])+)"""
_PUNCTUATION = r"""(['’]s)?[.,;:!?)\]"']*$"""


async def bring_files(session: Session, line: Line, brought: dict[str, Material]) -> None:
    """Attaches the file of each word to the message, and notes it in `brought`."""
    robots = {"crew", *(member.name.lower() for member in session.crew)}
    for word in _words(line):
        bare = re.sub(_PUNCTUATION, "", word)
        typed = next((each for each in (word, bare) if os.path.isfile(_path(each))), None)
        if typed is None or bare.lower() in robots or f"@{typed}" in brought:
            continue
        file = await _read(session, _path(typed))
        brought[f"@{typed}"] = file
        session.attach(file)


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
