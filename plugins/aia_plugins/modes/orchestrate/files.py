"""The build directory, and the way from a model's reply to a file in it."""

from __future__ import annotations

import itertools
import re
import time
import unicodedata
from pathlib import Path, PurePosixPath

from aia import AiaError

REPORT = "INTEGRATION_REPORT.md"

_FENCE = re.compile(r"^(`{3,}+|~{3,}+)[ \t]*+([^`\n]*+)$", re.MULTILINE)
_PROSE = (".md", ".markdown", ".mdx", ".rst")


class BuildDirectory:
    """A new directory in the current one, made at the first write. Nothing in it is ever replaced."""

    def __init__(self) -> None:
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

    def write(self, path: str, text: str) -> Path:
        try:
            file = self._made() / path
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("x", encoding="utf-8", newline="") as opened:
                opened.write(text)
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
            root = Path.cwd() / (f"{self._name}_{number}" if number > 1 else self._name)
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
    later = _FENCE.finditer(reply)
    opening = next(later, None)
    if opening is None or not _wraps_the_file(opening, prose):
        return reply.strip("\n") + "\n"
    fences = [fence for fence in later if fence[1].startswith(opening[1])]
    closing = _closing(fences, prose)
    body = reply[opening.end() + 1 : closing.start() if closing else None]
    return body if body.endswith("\n") or not body else body + "\n"


def _wraps_the_file(fence: re.Match[str], prose: bool) -> bool:
    before = fence.string[: fence.start()].strip()
    if prose:  # which may have code blocks of its own, even at its start
        named = fence[2].strip().lower() in ("markdown", "md", "mdx", "rst") or fence[1] == "````"
        return (named and not before.startswith("#") and "\n" not in before) or not (before or fence[2])
    # A code block in a docstring or a here-document has code before it, not a sentence.
    return not re.search(r"\"\"\"|'''|<<|/\*|^#!|[{(;=]$", before, re.MULTILINE)


def _closing(fences: list[re.Match[str]], prose: bool) -> re.Match[str] | None:
    """`None` if the reply stopped inside the block."""
    depth = 1
    for number, fence in enumerate(fences):
        depth += 1 if fence[2] else -1
        if depth == 0:
            rest = fences[number + 1 :]
            # More bare fences, the last at the very end, mean that this one opened a block in the file.
            inner = rest and not any(each[2] for each in rest) and not fence.string[rest[-1].end() :].strip()
            return rest[-1] if rest and (prose or inner) else fence
    return None
