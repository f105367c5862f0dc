"""A subject as the robots get it: each file's diff with its lines numbered, and nothing private."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aia import AiaError
from aia_plugins.workspace._shared.diffs import FileDiff
from aia_plugins.workspace._shared.views import View

from .subject import Subject

_BINARY = "binary, or in UTF-16"


class Change(NamedTuple):
    """What is audited of a subject, and what is not."""

    diffs: dict[str, str]
    """By file, with the lines numbered."""
    left_out: dict[str, str]
    """Why each of the other files is not audited."""


def change_of(subject: Subject, view: View, most_bytes: int) -> Change:
    """It blocks."""
    change = Change({}, dict.fromkeys(subject.elsewhere, "outside this folder"))
    files = list(subject.files)
    names = {name for file in files for name in (file.name, file.old_name)}
    private = view.private_among(names.union(subject.untracked))
    for name in subject.untracked:
        try:
            files.append(
                FileDiff(name, name, "" if name in private else _as_new(view.folder, name, most_bytes))
            )
        except (AiaError, OSError) as error:
            change.left_out[name] = getattr(error, "strerror", str(error))
    for file in files:
        if file.name in private or file.old_name in private or file.shows_a_key:
            change.left_out[file.name] = "holds keys, or is ignored or private"
        elif re.search(r"(?m)^Binary files .* differ$", file.text):
            change.left_out[file.name] = _BINARY
        else:
            text = os.fsencode("".join(f"{line}\n" for line in _numbered(file.text))).decode(
                errors="backslashreplace"
            )
            change.diffs[file.name] = change.diffs.get(file.name, "") + text
    return change._replace(left_out=dict(sorted(change.left_out.items())))


def _as_new(folder: Path, name: str, most_bytes: int) -> str:
    """The diff of an untracked file. To ask Git for it would take a process for each."""
    path = folder / name
    if path.is_symlink():
        data = b"A link to " + os.fsencode(os.readlink(path))
    elif not path.is_file():
        raise AiaError("a repository of its own")
    elif path.stat().st_size > most_bytes:
        raise AiaError("larger than limits.input_mb")
    elif b"\0" in (data := path.read_bytes()):
        raise AiaError(_BINARY)
    lines = os.fsdecode(data).removesuffix("\n").split("\n")
    header = f"diff --git a/{name} b/{name}\nnew file\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


def _numbered(diff: str) -> Iterator[str]:
    """Models miscount from a hunk's header, so each line of the new file gets its number."""
    number = None
    for line in diff.removesuffix("\n").split("\n"):
        if hunk := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(hunk[1])
            yield line
        elif number is None:
            if not line.startswith(("index ", "--- ", "+++ ")):
                yield line
        elif not line.startswith(("-", "\\")):
            yield f"{number:>5} {line}"
            number += 1
        else:
            yield f"      {line}"
