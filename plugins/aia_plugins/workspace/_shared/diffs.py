"""Reading Git's diffs, file by file."""

from __future__ import annotations

import codecs
import os
import re
from typing import NamedTuple

_PRIVATE_KEY = r"(?m)^[-+ ]+-----BEGIN [A-Z ]*PRIVATE KEY"


class FileDiff(NamedTuple):
    """One file's part of a diff."""

    name: str
    old_name: str
    """It differs if the file was renamed."""
    text: str

    @property
    def shows_a_key(self) -> bool:
        return bool(re.search(_PRIVATE_KEY, self.text))


def split_diff(output: str) -> tuple[str, list[FileDiff]]:
    """What comes before the first file, such as a commit's message, and then the files."""
    start, *texts = re.split(r"(?m)^(?=diff --(?:git|cc|combined) )", output)
    return start, [_file_diff(text) for text in texts]


def _file_diff(text: str) -> FileDiff:
    if moved := re.search(r"(?m)^(?:rename|copy) from (.+)\n(?:rename|copy) to (.+)$", text):
        return FileDiff(_unquoted(moved[2]), _unquoted(moved[1]), text)
    _, kind, name = text.partition("\n")[0].split(" ", 2)
    if kind == "--git":  # `a/NAME b/NAME`, whose halves are of one length
        name = name[: len(name) // 2].replace("a/", "", 1)
    return FileDiff(_unquoted(name), _unquoted(name), text)


def _unquoted(name: str) -> str:
    return os.fsdecode(codecs.escape_decode(os.fsencode(name[1:-1]))[0]) if name.startswith('"') else name
