"""Reading Git's diffs, file by file."""

from __future__ import annotations

import codecs
import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from aia import git

from .git_names import git_names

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


def clean_in_lfs(folder: Path, revision: str) -> list[str]:
    """The files of Git LFS that only seem changed, because AIA lets Git run no filter."""
    listed = git_names(folder, "ls-files", "--modified", "--", ":(attr:filter=lfs)")
    clean = []
    for name in listed:
        if os.path.islink(folder / name) or not os.path.isfile(folder / name):
            continue
        with open(folder / name, "rb") as file:
            pointer = f"\noid sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}\n".encode()
        versions = (f":./{name}", f"{revision or 'HEAD'}:./{name}")
        if all(pointer in git(folder, "cat-file", "blob", each, ok=(0, 128)) for each in versions):
            clean.append(name)
    return clean
