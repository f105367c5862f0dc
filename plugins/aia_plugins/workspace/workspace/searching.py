"""The `search` tool. Git's grep does the work, in a process that can be ended if a pattern backtracks."""

from __future__ import annotations

import os
import re
from functools import cache
from pathlib import Path, PurePosixPath

from aia import AiaError, Guard, Refused, git, git_command, in_thread, is_key_file, shorten

from .folder import Workspace, empty_repository
from .process import Output, execute
from .reading import clipped

MOST_MATCHES = 200
_SECONDS = 10
_MOST_BYTES = 4_000_000
_LONGEST_LINE = 300


def start_of(glob: str) -> str:
    """The part of a glob before its first wildcard: a folder, or the one file that it names."""
    parts = PurePosixPath(glob).parts
    plain = next((number for number, part in enumerate(parts) if re.search(r"[*?[{]", part)), len(parts))
    return str(PurePosixPath(*parts[:plain]))


async def search(workspace: Workspace, pattern: str, glob: str = "") -> str:
    if not pattern:
        raise AiaError("The pattern is empty. To list a folder, read it.")
    plan = await in_thread(_Search, workspace, pattern, glob)
    lines: list[str] = []
    complete = True
    for arguments, environment in plan.commands:
        output = Output(head=_MOST_BYTES, tail=0, most=_MOST_BYTES)
        ending = await execute(arguments, environment, workspace.folder, output, _SECONDS)
        if ending == "time":
            raise AiaError(f"The search was stopped after {_SECONDS} s. Give a simpler pattern, or a glob.")
        if ending not in (0, 1, "flood"):
            cause = shorten(output.head[-400:].decode(errors="replace").rpartition("fatal: ")[2], 300)
            raise AiaError(f"The pattern is not valid, or backtracks too much: {cause}")
        complete = complete and ending != "flood"
        lines += plan.matches(bytes(output.head))
    if len(lines) > MOST_MATCHES or not complete:
        lines[MOST_MATCHES:] = ["[There are more matches. Narrow the pattern, or give a glob.]"]
    return "\n".join(lines) or "No match."


class _Search:
    """The Git commands for one search, and the reading of what they print."""

    def __init__(self, workspace: Workspace, pattern: str, glob: str) -> None:
        self._workspace = workspace
        start = start_of(glob)
        self._target = workspace.locate(start)
        rest = str(PurePosixPath(glob).relative_to(start))
        # What the user is asked about is searched whole, since they have said yes by now.
        approved = start != "." and bool(workspace.reason_to_ask(start))
        inside = self._target.is_relative_to(workspace.folder)
        self._folder = workspace.folder
        git_dir = workspace.git_dir
        if not inside:
            self._folder = self._target if self._target.is_dir() else self._target.parent
            git_dir = empty_repository()
        if not os.path.exists(self._target) and "/" in glob:
            raise AiaError(f"There is no {shorten(start, 200)}.")

        options = ["--null", "--line-number", "--no-column", "-I", "--perl-regexp", "-e", pattern]
        paths = _pathspecs(os.path.relpath(self._target, self._folder), rest, glob)
        ignoring = "--no-exclude-standard" if approved else "--exclude-standard"
        searches = [["--no-index", ignoring, *options, "--", *paths]]
        if not approved and (forced := workspace.tracked_though_ignored):
            searches += self._among(forced, paths, options)
        self.commands = [git_command(self._folder, "grep", *each, git_dir=git_dir) for each in searches]

    def _among(self, forced: list[str], paths: list[str], options: list[str]) -> list[list[str]]:
        """A second search, for the files that Git tracks in spite of an ignore rule."""
        wanted = os.fsdecode(git(self._folder, "ls-files", "-z", "--", *paths)).split("\0")
        names = [f":(literal){name}" for name in sorted(set(forced).intersection(wanted))]
        return [["--no-index", *options, "--", *names]] if names else []

    def matches(self, output: bytes) -> list[str]:
        may_show = cache(self._may_show)
        lines = []
        for found in re.finditer(rb"(?m)^([^\0\n]+)\0(\d+)\0([^\n]*)\n", output):
            name = os.fsdecode(found[1])
            if may_show(name):
                text = found[3].decode(errors="backslashreplace").removesuffix("\r")
                shown = self._workspace.name_of(self._folder / name)
                lines.append(f"{shown}:{int(found[2])}:{clipped(text, _LONGEST_LINE)}")
            if len(lines) > MOST_MATCHES:
                break
        return lines

    def _may_show(self, name: str) -> bool:
        path = self._folder / name
        session = self._workspace.session
        try:
            for guard in session.registry.all(Guard):
                if guard.before_read:
                    guard.before_read(session, path)
        except Refused:
            return False
        return path == self._target or not (is_key_file(path) or self._workspace.is_aias_own(path))


def _pathspecs(start: str, rest: str, glob: str) -> list[str]:
    """As in .gitignore, a glob with no slash matches at any depth. `{a,b}` gives a choice."""
    if rest == "." and (os.sep in glob or start != glob or start == "."):
        return [f":(literal){start}"]
    if os.sep not in glob:
        return [f":(glob)**/{each}{ending}" for each in _choices(glob) for ending in ("", "/**")]
    escaped = re.sub(r"([*?[\\])", r"\\\1", start)
    return [f":(glob){Path(escaped, each)}" for each in _choices(rest)]


def _choices(glob: str) -> list[str]:
    choices = [""]
    for number, part in enumerate(re.split(r"\{([^{}]*)\}", glob)):
        endings = part.split(",") if number % 2 else [part]
        choices = [start + ending for start in choices for ending in endings]
        if len(choices) > 100:
            raise AiaError("The glob has more than 100 choices.")
    return choices
