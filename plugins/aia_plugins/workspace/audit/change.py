"""A subject as the robots get it: each file's diff with its lines numbered, and nothing private."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aia import AiaError
from aia_plugins.workspace._shared.diffs import FileDiff
from aia_plugins.workspace._shared.views import View

from .subject import Subject

_PRIVATE = "holds keys, or is ignored or private"
_MB = 1024 * 1024


class Change(NamedTuple):
    """What is audited of a subject, and what is not."""

    diffs: dict[str, str]
    """By file, with the lines numbered."""
    left_out: dict[str, str]
    """Why each of the other files is not audited."""

    def check_size(self, most_mb: float) -> None:
        """Refuses a change past the limit. Every model is paid to read all of it, even a stray `.venv`."""
        sizes: Counter[str] = Counter()
        for name, diff in self.diffs.items():
            sizes[name.partition("/")[0]] += len(diff)
        if sizes.total() > most_mb * _MB:
            [(largest, size)] = sizes.most_common(1)
            raise AiaError(
                f"The change is {sizes.total() / _MB:.1f} MB, with {size / _MB:.1f} MB in {largest}. "
                f"Have Git ignore what is no part of it, or raise the setting audit.max_mb from {most_mb:g}."
            )


def change_of(subject: Subject, view: View, most_bytes: int) -> Change:
    """It blocks."""
    diffs: dict[str, str] = {}
    left_out = dict.fromkeys(subject.elsewhere, "outside this folder")
    left_out |= dict.fromkeys(subject.edited_since_staged, "its staged version, which has been edited since")
    left_out |= dict.fromkeys(subject.uncommitted, "its uncommitted edits")
    left_out |= subject.unseen
    files = [*subject.files, *(FileDiff(name, name, "") for name in subject.untracked)]
    private = view.private_among({name for file in files for name in (file.name, file.old_name)})
    for file in files:
        try:
            if private & {file.name, file.old_name}:
                raise AiaError(_PRIVATE)
            shown = file._replace(text=_as_text(view, file, most_bytes))
            if shown.shows_a_key:
                raise AiaError(_PRIVATE)
        except (AiaError, OSError) as error:
            left_out[file.name] = getattr(error, "strerror", str(error))
        else:
            text = os.fsencode("".join(f"{line}\n" for line in _numbered(shown.text)))
            diffs[file.name] = diffs.get(file.name, "") + text.decode(errors="backslashreplace")
    return Change(diffs, dict(sorted(left_out.items())))


def _as_text(view: View, file: FileDiff, most_bytes: int) -> str:
    """Its diff, also where Git gave none. Raises, with the reason, if it can have none."""
    if file.text and not re.search(r"(?m)^Binary files .* differ$", file.text):
        return file.text
    path = view.folder / file.name
    if os.path.lexists(path) and path.lstat().st_size > most_bytes:
        raise AiaError("larger than limits.input_mb")
    if not file.text and b"\0" not in (data := _content(path)):
        return _as_new(file.name, data)
    old_blob = re.search(r"(?m)^index (?!0+\.)(\w+)", file.text)
    if diff := view.text_diff(file.name, old_blob[1] if old_blob else ""):
        return diff
    raise AiaError("binary")


def _content(path: Path) -> bytes:
    if path.is_symlink():
        return b"A link to " + os.fsencode(os.readlink(path))
    if not path.is_file():
        raise AiaError("a repository of its own")
    return path.read_bytes()


def _as_new(name: str, data: bytes) -> str:
    """The diff of an untracked file. To ask Git for it would take a process for each."""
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
