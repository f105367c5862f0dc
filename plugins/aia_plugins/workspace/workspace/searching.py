"""The `search` tool. Git's grep does the work, in a process that can be ended if a pattern backtracks."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from aia import AiaError, git_command, in_thread, shorten
from aia_plugins.workspace._shared.git_names import git_names

from .folder import Workspace, empty_repository
from .process import Output, execute
from .text import MARKS, TextFile
from .textfiles import on_disk

MOST_MATCHES = 200
_MOST_CHOICES = 256
_SECONDS = 10
_MOST_BYTES = 4_000_000
_LONGEST_LINE = 300
_SAMPLE_BYTES = 1000
_ANY_LINE_END = "(*ANYCRLF)"  # lets `$` match in a file from Windows
_NOTHING = "(*COMMIT)(*FAIL)"
_OPTIONS = ("--no-index", "--null", "--line-number", "--column", "--perl-regexp")
_BRACKETS = r"(?<!\\)(\[+[^\]/]*\]+)"


def start_of(glob: str) -> str:
    """The part of a glob before its first wildcard: a folder, or the one file that it names."""
    parts = PurePosixPath(glob).parts
    plain = next((number for number, part in enumerate(parts) if re.search(r"[*?[{]", part)), len(parts))
    return str(PurePosixPath(*parts[:plain]))


class _Match(NamedTuple):
    name: str
    number: int
    column: int
    """The byte at which the match starts, from 1."""
    line: bytes

    @property
    def excerpt(self) -> str:
        """The line, or the part of a long one that is around the match."""
        text = self.line.decode(errors="backslashreplace").removesuffix("\r")
        if len(text) <= _LONGEST_LINE:
            return text
        place = len(self.line[: self.column].decode(errors="backslashreplace"))
        start = max(0, min(place - _LONGEST_LINE // 3, len(text) - _LONGEST_LINE))
        end = start + _LONGEST_LINE
        before = f"[from column {start + 1}] …" if start else ""
        after = f"[… {len(text) - end:,} more characters]" if end < len(text) else ""
        return before + text[start:end] + after


class _Found:
    """What Git's grep has printed so far."""

    def __init__(self) -> None:
        self.matches: list[_Match] = []
        self.binary: list[str] = []
        self.complete = True


async def search(workspace: Workspace, pattern: str = "", glob: str = "") -> str:
    scope = await in_thread(_Scope, workspace, glob)
    if not pattern:
        return await _names(scope)
    found = _Found()
    for words in scope.passes:
        await _grep(found, pattern, scope.folder, scope.git_dir, words)
    if found.binary:
        with TemporaryDirectory(prefix="aia-search-") as scratch:
            if await in_thread(_copy_as_utf8, workspace, scope.folder, found.binary, Path(scratch)):
                await _grep(found, pattern, Path(scratch), empty_repository(), [])
    matches = await in_thread(scope.shown, found.matches)
    lines = [f"{match.name}:{match.number}:{match.excerpt}" for match in matches]
    if len(lines) > MOST_MATCHES or not found.complete:
        lines[MOST_MATCHES:] = ["[There are more matches. Narrow the pattern, or give a glob.]"]
    return "\n".join(lines) or "No match."


async def _names(scope: _Scope) -> str:
    """The files in a scope, which are those that lack a pattern that nothing matches."""
    found = []
    complete = True
    for words in scope.passes:
        words = ["--no-index", "--null", "--files-without-match", "--perl-regexp", "-e", _NOTHING, *words]
        printed, is_whole = await _run_grep(scope.folder, scope.git_dir, words)
        found += [_Match(os.fsdecode(name), 0, 0, b"") for name in printed.split(b"\0")[:-1]]
        complete &= is_whole
    names = [match.name for match in await in_thread(scope.shown, sorted(found))]
    if len(names) > MOST_MATCHES or not complete:
        names[MOST_MATCHES:] = ["[There are more files. Narrow the glob.]"]
    return "\n".join(names) or "No file matches."


async def _grep(found: _Found, pattern: str, folder: Path, git_dir: Path | None, words: list[str]) -> None:
    # Git takes UTF-16 for binary. With a NUL as a second pattern, it names each such file.
    words = [*_OPTIONS, "-e", r"\x00", "-e", _ANY_LINE_END + pattern, *words]
    printed, is_whole = await _run_grep(folder, git_dir, words)
    found.complete &= is_whole
    for name, number, column, line in re.findall(rb"(?m)^([^\0\n]+)\0(\d+)\0(\d+)\0([^\0\n]*)\n", printed):
        found.matches.append(_Match(os.fsdecode(name), int(number), int(column), line))
    found.binary += map(os.fsdecode, re.findall(rb"(?m)^Binary file ([^\0\n]+) matches$", printed))


async def _run_grep(folder: Path, git_dir: Path | None, words: list[str]) -> tuple[bytes, bool]:
    """What it prints, and whether that is all."""
    arguments, environment = git_command(folder, "grep", *words, git_dir=git_dir)
    output = Output(head=_MOST_BYTES, tail=0, most=_MOST_BYTES)
    with TemporaryFile() as errors:  # a warning of an unreadable folder must not pass for a result
        ending = await execute(arguments, environment, folder, output, _SECONDS, errors)
        errors.seek(0)
        complaints = errors.read()
    if ending == "time":
        raise AiaError(f"The search was stopped after {_SECONDS} s. Give a simpler pattern, or a glob.")
    if ending not in (0, 1, "flood"):
        cause = shorten(complaints[-400:].decode(errors="replace").rpartition("fatal: ")[2], 300)
        raise AiaError(
            f"The pattern is not valid, or backtracks too much: {cause.replace(_ANY_LINE_END, '')}"
        )
    return bytes(output.head), ending != "flood"


def _copy_as_utf8(workspace: Workspace, folder: Path, names: list[str], scratch: Path) -> bool:
    """Copies those that are text after all, and returns whether there were any."""
    for name in names:
        with suppress(AiaError, OSError):
            with open(folder / name, "rb") as file:
                start = file.read(_SAMPLE_BYTES)
            if b"\0" in start and not start.startswith(tuple(MARKS)):
                continue
            text = TextFile(on_disk(workspace, folder / name), name).readable
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(text.encode())
    return any(scratch.iterdir())


class _Scope:
    """The files that one search covers, and those of them that it may show."""

    def __init__(self, workspace: Workspace, glob: str) -> None:
        self._workspace = workspace
        start = start_of(glob)
        rest = str(PurePosixPath(glob).relative_to(start))
        if any(".." in PurePosixPath(each).parts for each in _choices(rest)):
            raise AiaError("A glob cannot have `..` after a wildcard.")
        self._target = workspace.locate(start)
        if not os.path.exists(self._target) and "/" in glob:
            raise AiaError(f"There is no {shorten(start, 200)}.")
        # What the user is asked about is searched whole, since they have said yes by now.
        self._approved = start != "." and bool(workspace.reason_to_ask(start))
        self.folder = workspace.folder
        self.git_dir = workspace.git_dir
        if not self._target.is_relative_to(workspace.folder):
            self.folder = self._target if self._target.is_dir() else self._target.parent
            self.git_dir = empty_repository()
        is_link = os.path.islink(workspace.folder / start)  # which grep would not follow
        if glob in ("", ".") or "/" in glob or is_link or self._approved:
            paths = _below(os.path.relpath(self._target, self.folder), rest)
        else:
            paths = _at_any_depth(glob)
        ignoring = "--no-exclude-standard" if self._approved else "--exclude-standard"
        self.passes = [[ignoring, "--", *paths]]
        """The last words of each grep."""
        if not self._approved and (forced := workspace.tracked_though_ignored()):
            wanted = git_names(self.folder, "ls-files", "--", *paths)
            if names := sorted(set(forced).intersection(wanted)):
                self.passes.append(["--", *(f":(literal){name}" for name in names)])

    def shown(self, matches: list[_Match]) -> list[_Match]:
        """The first that may be shown and one more, by the names that robots know."""
        may_show = cache(self._may_show)
        # Grep knows the ignore rules of the outer repository alone.
        names = set() if self._approved else {match.name for match in matches}
        ignored = self._workspace.ignored_in_submodules(names)
        allowed = (match for match in matches if match.name not in ignored and may_show(match.name))
        first = islice(allowed, MOST_MATCHES + 1)
        return [match._replace(name=self._workspace.name_of(self.folder / match.name)) for match in first]

    def _may_show(self, name: str) -> bool:
        path = self.folder / name
        if path == self._target:
            return not self._workspace.is_refused(path)
        return not self._workspace.is_guarded(path)


def _at_any_depth(glob: str) -> list[str]:
    """As in .gitignore, a glob with no slash matches a file or a folder anywhere."""
    return [f":(glob)**/{each}{ending}" for each in _choices(glob) for ending in ("", "/**")]


def _below(start: str, glob: str) -> list[str]:
    if glob == ".":
        return [f":(literal){start}"]
    escaped = re.sub(r"([*?[\\])", r"\\\1", start)
    return [f":(glob){Path(escaped, each)}" for each in _choices(glob)]


def _choices(glob: str) -> list[str]:
    """`{a,b}` gives a choice. So does `[id]`, which may be a set of letters or a folder's own name."""
    in_braces = _combinations([glob], r"\{([^{}]*)\}", lambda inside: inside.split(","))
    return _combinations(in_braces, _BRACKETS, lambda brackets: [brackets, brackets.replace("[", r"\[")])


def _combinations(globs: list[str], pattern: str, options: Callable[[str], list[str]]) -> list[str]:
    """The globs with each match of the pattern replaced by each of its options."""
    combined: list[str] = []
    for glob in globs:
        choices = [""]
        for number, part in enumerate(re.split(pattern, glob)):
            endings = options(part) if number % 2 else [part]
            choices = [start + ending for start in choices for ending in endings]
            if len(combined) + len(choices) > _MOST_CHOICES:
                raise AiaError(f"The glob has more than {_MOST_CHOICES} choices.")
        combined += choices
    return combined
