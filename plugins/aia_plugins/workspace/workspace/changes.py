"""A change to one file: making it in one step, and writing several as a diff."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aia import AiaError, git, write_whole

from .folder import empty_repository, is_plain
from .text import TextFile


class Version(NamedTuple):
    """A file's content and mode, or a link's target."""

    data: bytes
    mode: int


class Change(NamedTuple):
    """`None` stands for no file."""

    path: Path
    before: Version | None
    after: Version | None


def deletions_first(changes: Iterable[Change]) -> list[Change]:
    """The order in which to make them, since a file may come to stand where a folder was."""
    return sorted(changes, key=lambda change: change.after is not None)


def version_at(path: Path) -> Version | None:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return Version(os.fsencode(os.readlink(path)), mode)
    return Version(path.read_bytes(), mode) if stat.S_ISREG(mode) else None


def is_at(path: Path, version: Version | None) -> bool:
    """Whether the file is still as it was, and no link has taken the place of one of its folders."""
    try:
        return is_plain(path.parent) and version_at(path) == version
    except OSError:
        return False


def put(path: Path, version: Version | None) -> None:
    """Makes the file so, whole or not at all."""
    if not is_plain(path.parent):
        raise AiaError(f"Cannot write {path}: a link has taken the place of one of its folders.")
    try:
        if version is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            path.rmdir()  # an empty folder may stand in its place
        if stat.S_ISLNK(version.mode):
            path.unlink(missing_ok=True)
            os.symlink(version.data, path)
        else:
            _replace(path, version)
    except OSError as error:
        raise AiaError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path, version: Version) -> None:
    before = path.lstat() if os.path.lexists(path) else None
    write_whole(path, version.data, stat.S_IMODE(version.mode))
    if before:
        with suppress(PermissionError):
            os.chown(path, before.st_uid, before.st_gid)


def readable_diff(changes: Sequence[Change], root: Path) -> str:
    """For a person, whatever the files' encodings."""
    decoded = [each._replace(before=_decoded(each.before), after=_decoded(each.after)) for each in changes]
    lines = _diff(decoded, root).decode(errors="backslashreplace").removesuffix("\n").split("\n")
    return "\n".join(line.replace("\r", "␍") for line in lines if not line.startswith("index "))


def patch(changes: Sequence[Change], root: Path) -> str:
    """For `git apply`, exact to the byte."""
    try:
        return _diff(changes, root, "--binary").decode()
    except UnicodeDecodeError:
        return _diff(changes, root, "--binary", attributes="-diff").decode(errors="replace")


def lines_changed(changes: Sequence[Change], root: Path) -> tuple[int, int]:
    """The lines added, and those removed. A binary file counts as one of each."""
    rows = [row.split(b"\t") for row in _diff(changes, root, "--numstat").splitlines()]
    added, removed = (sum(int(row[side].replace(b"-", b"1")) for row in rows) for side in (0, 1))
    return added, removed


def _decoded(version: Version | None) -> Version | None:
    if version is None:
        return None
    try:
        return version._replace(data=TextFile(version.data, "").readable.encode())
    except AiaError:
        return version


def _diff(changes: Sequence[Change], root: Path, *options: str, attributes: str = "!diff") -> bytes:
    """Git compares two scratch trees. Unlike difflib, it is quick on large files and knows modes."""
    with TemporaryDirectory(prefix="aia-diff-") as scratch:
        folder = Path(scratch).resolve()
        git_dir = empty_repository(folder / "git")
        (git_dir / "info/attributes").write_text(f"* -text -ident -working-tree-encoding {attributes}\n")
        for side in "ab":
            (folder / side).mkdir()
        for change in changes:
            name = change.path.relative_to(root if change.path.is_relative_to(root) else "/")
            for side, version in (("a", change.before), ("b", change.after)):
                if version:
                    put(folder / side / name, version)
        words = ["--no-index", "--no-prefix", "--no-renames", *options, "a", "b"]
        diff = git(folder, "diff", *words, ok=(0, 1), git_dir=git_dir)
    # For a file that is on one side only, Git names that side twice.
    return re.sub(rb'(?m)^diff --git ("?)[ab]/(.*) \1[ab]/\2$', rb"diff --git \1a/\2 \1b/\2", diff)
