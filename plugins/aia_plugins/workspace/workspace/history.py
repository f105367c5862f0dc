"""The `git` tool: status, log, commits and diffs, without the text of private files."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from aia import AiaError, git, git_command, in_thread, shorten

from .folder import Workspace
from .reading import MOST_CHARS

_DIFF = ("--relative", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/", "--patch-with-stat")
_COMMANDS = {
    "status": ("status", "--short", "--branch"),
    "log": ("log", "--max-count=50", "--format=%h %as %an%d: %s"),
    # Unlike `git show`, this cannot print a single file, which could hold keys.
    "show": ("log", "--max-count=1", "--format=medium", "--diff-merges=first-parent", *_DIFF),
    "diff": ("diff", *_DIFF),
}
_PRIVATE_KEY = r"(?m)^[-+ ]+-----BEGIN [A-Z ]*PRIVATE KEY"


async def history(workspace: Workspace, command: str, revision: str = "", path: str = "") -> str:
    if command not in _COMMANDS:
        raise AiaError(f"The command is one of {', '.join(_COMMANDS)}, not '{shorten(command)}'.")
    target = workspace.locate(path)
    if not target.is_relative_to(workspace.folder):
        raise AiaError(f"{shorten(path, 200)} is outside the workspace.")
    words = [*_COMMANDS[command]]
    if command != "status":
        words.append(await in_thread(_checked_revision, workspace.folder, revision))
    words.append("--")
    # A path hides merges and empty commits from a log. Without one, diff would compare any two files.
    if path or command in ("status", "diff"):
        words.append(f":(literal){workspace.name_of(target)}")
    arguments, environment = await in_thread(git_command, workspace.folder, *words)
    output = await workspace.session.inputs.command(arguments, env=environment)
    output = await in_thread(_without_private_files, workspace, output)
    if len(output) > MOST_CHARS:
        return f"{output[:MOST_CHARS]}\n[Cut: {len(output) - MOST_CHARS:,} more characters. Give a path.]"
    return output or "No changes."


def _checked_revision(folder: Path, revision: str) -> str:
    """Only commits pass, since the diff of a blob or a tree would show a file under another name."""
    if not revision:
        head = git(folder, "rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))
        # Before the first commit, the empty tree stands in.
        return (head or git(folder, "hash-object", "-t", "tree", "--stdin")).decode().strip()
    if not revision.startswith("-") and ":" not in revision:
        ends = git(folder, "rev-parse", "--revs-only", revision, ok=(0, 128)).split()
        asked = b"".join(end.removeprefix(b"^") + b"^{commit}\n" for end in ends)
        if ends and b"missing" not in git(folder, "cat-file", "--batch-check", input=asked):
            return revision
    raise AiaError(f"'{shorten(revision)}' is not a commit or a range of them. A file goes in `path`.")


def _without_private_files(workspace: Workspace, output: str) -> str:
    start, *diffs = re.split(r"(?m)^(?=diff --(?:git|cc|combined) )", output)
    headers = [diff.partition("\n")[0] for diff in diffs]
    names = [_name_in(header) for header in headers]
    ignored = workspace.ignored_and_untracked(names)
    parts = [start]
    for diff, header, name in zip(diffs, headers, names, strict=True):
        if name in ignored or workspace.is_guarded(workspace.folder / name) or re.search(_PRIVATE_KEY, diff):
            parts.append(f"{header}\n[Left out: the file holds keys, or is ignored by Git or private.]\n")
        else:
            parts.append(diff)
    return "".join(parts)


def _name_in(header: str) -> str:
    """From `diff --cc NAME`, or from `diff --git a/NAME b/NAME`, whose halves are of one length."""
    _, kind, name = header.split(" ", 2)
    if kind == "--git":
        name = name[: len(name) // 2].replace("a/", "", 1)
    if name.startswith('"'):
        return os.fsdecode(codecs.escape_decode(name[1:-1].encode())[0])
    return name
