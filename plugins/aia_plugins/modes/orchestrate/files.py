"""The build directory, and the way from a model's reply to a file in it."""

from __future__ import annotations

import itertools
import re
import time
import unicodedata
from pathlib import Path, PurePosixPath

from aia import AiaError, CodeBlock, code_blocks, write_whole

REPORT = "INTEGRATION_REPORT.md"

_PROSE = (".md", ".markdown", ".mdx", ".rst")


class BuildDirectory:
    """A new directory in another, made at the first write. Only a repair replaces a file."""

    def __init__(self, parent: Path) -> None:
        self._parent = parent
        self.root: Path | None = None
        self._name = time.strftime("orchestrated_build_%Y%m%d_%H%M%S")
        self._taken = {identity(REPORT)}

    def claim(self, path: str) -> None:
        """Reserves a path before anything is spent on its file. Raises if it cannot be written."""
        parts = identity(path)
        if re.match(r"[/~]|[A-Za-z]:", path) or ".." in parts:
            raise AiaError("the path leads outside the build directory")
        if not parts or path.endswith("/") or not path.isprintable():
            raise AiaError("the path is no file's name")
        if ".git" in parts:
            raise AiaError("git would run what is written in .git")
        if any(parts[: len(other)] == other[: len(parts)] for other in self._taken):
            raise AiaError("another file has this path")
        self._taken.add(parts)

    def write(self, path: str, text: str, replacing: str | None = None) -> Path:
        """Writes a new file, or one that still holds the text `replacing`."""
        try:
            file = self._made() / path
            if file.resolve() != file:  # the check has run code here
                raise AiaError(f"cannot write {path}: a link is in its way")
            file.parent.mkdir(parents=True, exist_ok=True)
            if replacing is None:
                with file.open("x", encoding="utf-8", newline="") as opened:
                    opened.write(text)
            elif file.is_file() and file.read_bytes() == replacing.encode():
                write_whole(file, text.encode(), file.stat().st_mode & 0o777)
            else:
                raise AiaError(f"{path} has changed since it was written")
            if text.startswith("#!"):
                mode = file.stat().st_mode
                file.chmod(mode | (mode & 0o444) >> 2)
        except OSError as error:
            raise AiaError(f"cannot write {path}: {error.strerror}") from None
        return file

    def _made(self) -> Path:
        numbers = itertools.count(1)
        while self.root is None:
            number = next(numbers)
            root = self._parent / (f"{self._name}_{number}" if number > 1 else self._name)
            try:
                root.mkdir()
            except FileExistsError:
                continue
            self.root = root
        return self.root


def tidy(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./")


def identity(path: str) -> tuple[str, ...]:
    """What two paths share if any file system would take them for one."""
    return PurePosixPath(unicodedata.normalize("NFC", path).casefold()).parts


def content(reply: str, path: str) -> str:
    """The file in a reply: what its fence holds, without the words around it. Inner fences stay."""
    reply = reply.replace("\r\n", "\n")
    prose = path.lower().endswith(_PROSE)
    blocks = code_blocks(reply)
    first = next(blocks, None)
    if first is None or not _wraps_the_file(first, reply[: first.start].strip(), prose):
        return reply.strip("\n") + "\n"
    body = first.code
    rest = [block for block in blocks if block.fence.startswith(first.fence)]
    # More bare fences, the last at the very end, mean that what seemed to close it opened a block inside.
    bare = rest and not any(block.language for block in rest) and not reply[rest[-1].end :].strip()
    if rest and rest[-1].closed and (prose or bare):
        body = reply[reply.index("\n", first.start) + 1 : reply.rindex("\n", 0, rest[-1].end) + 1]
    return body if body.endswith("\n") or not body else body + "\n"


def _wraps_the_file(block: CodeBlock, before: str, prose: bool) -> bool:
    if prose:  # which may have code blocks of its own, even at its start
        named = block.language in ("markdown", "md", "mdx", "rst") or block.fence == "````"
        return (named and not before.startswith("#") and "\n" not in before) or not (before or block.language)
    # A code block in a docstring or a here-document has code before it, not a sentence.
    return not re.search(r"\"\"\"|'''|<<|/\*|^#!|[{(;=]$", before, re.MULTILINE)
