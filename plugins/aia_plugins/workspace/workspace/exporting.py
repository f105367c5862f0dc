"""Writing out the files of a commit. Unlike a checkout, it runs no filter or hook, and leaves .git alone."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, git

from .folder import in_git_folder, is_plain

_BATCH_BYTES = 32 * 2**20


class _Entry(NamedTuple):
    name: str
    mode: int
    id: bytes
    size: int


def export(root: Path, commit: str, target: Path) -> None:
    """Writes what the commit has under `root`. Submodules are left out. It blocks."""
    try:
        for batch in _batches(_entries(root, commit)):
            contents = BytesIO(
                git(root, "cat-file", "--batch", input=b"".join(each.id + b"\n" for each in batch))
            )
            for entry in batch:
                contents.readline()
                _write(target / entry.name, entry.mode, contents.read(entry.size))
                contents.readline()
    except OSError as error:
        raise AiaError(f"Cannot write out the commit {commit[:12]}: {error.strerror}.") from None


def _entries(root: Path, commit: str) -> Iterator[_Entry]:
    for line in git(root, "ls-tree", "-r", "-l", "-z", commit).split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        mode, kind, object_id, size = facts.split()
        if kind == b"blob" and not size.isdigit():
            raise AiaError(f"This clone lacks the content of {os.fsdecode(name)} at {commit[:12]}.")
        if kind == b"blob" and not in_git_folder(Path(os.fsdecode(name))):
            yield _Entry(os.fsdecode(name), int(mode, 8), object_id, int(size))


def _batches(entries: Iterator[_Entry]) -> Iterator[list[_Entry]]:
    """So that a large repository is never in memory at once."""
    batch: list[_Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += entry.size
        if size > _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    yield batch


def _write(path: Path, mode: int, content: bytes) -> None:
    if not is_plain(path.parent):  # only a forged commit has such a path
        raise AiaError(f"The commit has a path that leads through a link or `..`: {path.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISLNK(mode):
        os.symlink(content, path)
        return
    with open(path, "xb") as file:
        file.write(content)
        os.fchmod(file.fileno(), mode & 0o755)
