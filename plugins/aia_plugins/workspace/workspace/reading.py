"""The tools that only look: `read`, and `git` for the history."""

from __future__ import annotations

import os
import re
from pathlib import Path

from aia import AiaError, did_you_mean, git, git_command, in_thread, is_key_file, shorten

from .briefing import entries
from .folder import Workspace
from .text import TextFile

MOST_LINES = 2000
MOST_CHARS = 50_000
_LONGEST_LINE = 2000
_DIFF = ("--relative", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/", "--patch-with-stat")
GIT_COMMANDS = {
    "status": ("status", "--short", "--branch"),
    "log": ("log", "--max-count=50", "--format=%h %as %an%d: %s"),
    # Unlike `git show`, this cannot print a single file, which could hold keys.
    "show": ("log", "--max-count=1", "--format=medium", "--diff-merges=first-parent", *_DIFF),
    "diff": ("diff", *_DIFF),
}


def file_content(workspace: Workspace, path: Path) -> bytes:
    name = workspace.name_of(path)
    if not os.path.lexists(path):
        raise AiaError(f"There is no {shorten(name, 200)}.{did_you_mean(path.name, entries(path.parent))}")
    if not path.is_file():  # reading a pipe might never end
        raise AiaError(f"{name} is not a plain file.")
    workspace.session.inputs.check_size(path.stat().st_size, name)
    return workspace.session.inputs.data(path)


def read(workspace: Workspace, path: str, offset: int = 1, limit: int = MOST_LINES) -> str:
    file = workspace.locate(path)
    if os.path.isdir(file):
        return _page(entries(file), offset, limit, numbered=False) or "The folder is empty."
    data = file_content(workspace, file)
    text = TextFile(data, workspace.name_of(file)).readable
    workspace.seen[file] = hash(data)
    if not text:
        return "The file is empty."
    return _page(text.removesuffix("\n").split("\n"), offset, limit, numbered=True)


def _page(lines: list[str], offset: int, limit: int, *, numbered: bool) -> str:
    first = max(offset, 1)
    if lines and first > len(lines):
        raise AiaError(f"The offset {offset} is past the last line, which is {len(lines)}.")
    count = min(limit, MOST_LINES) if limit > 0 else MOST_LINES
    page = []
    size = 0
    for number, line in enumerate(lines[first - 1 : first - 1 + count], first):
        page.append(f"{number}\t{clipped(line, _LONGEST_LINE)}" if numbered else line)
        size += len(page[-1])
        if size > MOST_CHARS:
            break
    last = first + len(page) - 1
    if last < len(lines):
        page.append(f"[Lines {first} to {last} of {len(lines)}. Go on with offset={last + 1}.]")
    return "\n".join(page)


def clipped(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[:width]}[… {len(line) - width:,} more characters]"


async def history(workspace: Workspace, command: str, revision: str = "", path: str = "") -> str:
    if command not in GIT_COMMANDS:
        raise AiaError(f"The command is one of {', '.join(GIT_COMMANDS)}, not '{shorten(command)}'.")
    if revision.startswith("-") or ":" in revision:
        raise AiaError(f"'{shorten(revision)}' is not a revision or a range. A file goes in `path`.")
    target = workspace.locate(path)
    if not target.is_relative_to(workspace.folder):
        raise AiaError(f"{shorten(path, 200)} is outside the workspace.")
    words = [*GIT_COMMANDS[command]]
    if command != "status":
        words.append(revision or await in_thread(_last_commit, workspace.folder))
    words.append("--")
    # A path hides merges and empty commits from a log. Without one, diff would compare any two files.
    if path or command in ("status", "diff"):
        words.append(f":(literal){workspace.name_of(target)}")
    arguments, environment = await in_thread(git_command, workspace.folder, *words)
    output = await workspace.session.inputs.command(arguments, env=environment)
    output = _without_keys(output, workspace.folder)
    if len(output) > MOST_CHARS:
        return f"{output[:MOST_CHARS]}\n[Cut: {len(output) - MOST_CHARS:,} more characters. Give a path.]"
    return output or "No changes."


def _last_commit(folder: Path) -> str:
    """Before the first commit, it is the empty tree."""
    head = git(folder, "rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))
    return (head or git(folder, "hash-object", "-t", "tree", "--stdin")).decode().strip()


def _without_keys(patch: str, folder: Path) -> str:
    parts = re.split(r"(?m)^(?=diff --(?:git|cc) )", patch)
    for number, part in enumerate(parts[1:], 1):
        header = part.partition("\n")[0]
        name = re.split(r' "?b/|^diff --cc "?', header)[-1].removesuffix('"')
        if is_key_file(folder / name) or re.search(r"(?m)^[-+ ]-----BEGIN [A-Z ]*PRIVATE KEY", part):
            parts[number] = f"{header}\n[Left out: the file holds keys.]\n"
    return "".join(parts)
