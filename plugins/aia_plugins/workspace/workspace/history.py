"""The `git` tool: status, log, commits and diffs, without the text of private files."""

from __future__ import annotations

import re
from pathlib import Path

from aia import AiaError, git, git_command, in_thread, shorten
from aia_plugins.workspace._shared.blind_spots import behind_a_filter, busy_submodules, clean_in_lfs
from aia_plugins.workspace._shared.diffs import split_diff
from aia_plugins.workspace._shared.git_names import git_names

from .changes import Change, readable_diff, version_at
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
_HEADER_CHARS = 150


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
    within = words[-1]
    is_of_the_files = command == "status" or (command == "diff" and not re.search(r"\.\.|\^[!@-]", revision))
    notes = ""
    if is_of_the_files:
        skipped, notes = await in_thread(
            _blind_spots, workspace.folder, revision if command == "diff" else ""
        )
        words += [f":(exclude,literal){name}" for name in skipped]
    arguments, environment = await in_thread(git_command, workspace.folder, *words)
    output = await workspace.session.inputs.command(arguments, env=environment)
    output = await in_thread(_without_private_files, workspace, output)
    if command == "diff" and is_of_the_files:
        output += await in_thread(_new_files, workspace, within)
    if len(output) > MOST_CHARS:
        return f"{output[:MOST_CHARS]}\n[Cut: {len(output) - MOST_CHARS:,} more characters. Give a path.]"
    return output + notes or "No changes."


def _blind_spots(folder: Path, revision: str) -> tuple[list[str], str]:
    """The files that Git must pass over, and the notes on what it cannot show."""
    filtered = behind_a_filter(folder)
    unseen = {
        "Not compared, since their Git filter is not run": filtered,
        "Submodules with uncommitted work, which is not shown": busy_submodules(folder),
    }
    notes = (f"[{why}: {shorten(', '.join(names), 2000)}]\n" for why, names in unseen.items() if names)
    return [*clean_in_lfs(folder, revision), *filtered], "".join(notes)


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


def _new_files(workspace: Workspace, within: str) -> str:
    """The diffs of the files that Git neither tracks nor ignores, as far as there is room."""
    folder = workspace.folder
    listed = git_names(folder, "ls-files", "--others", "--exclude-standard", "--", within)
    room = MOST_CHARS // 2
    changes = []
    unshown = []
    for name in listed:
        path = folder / name
        size = path.lstat().st_size + _HEADER_CHARS
        if size <= room and not name.endswith("/") and not workspace.is_guarded(path):
            room -= size
            changes.append(Change(path, None, version_at(path)))
        else:
            unshown.append(name)
    rest = f"[New too, and not shown: {shorten(', '.join(unshown), 2000)}]\n" if unshown else ""
    return (readable_diff(changes, folder).rstrip("\n") + "\n" if changes else "") + rest


def _without_private_files(workspace: Workspace, output: str) -> str:
    start, files = split_diff(output)
    ignored = workspace.ignored_and_untracked([file.name for file in files])
    parts = [start]
    for file in files:
        if file.name in ignored or workspace.is_guarded(workspace.folder / file.name) or file.shows_a_key:
            header = file.text.partition("\n")[0]
            parts.append(f"{header}\n[Left out: the file holds keys, or is ignored by Git or private.]\n")
        else:
            parts.append(file.text)
    return "".join(parts)
