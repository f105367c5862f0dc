"""What a robot is told of the workspace: its layout in brief, and the text of AGENTS.md."""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path

from aia import AiaError, decode, shorten, tagged

from .folder import Workspace

_MOST_ENTRIES = 60
_MOST_IN_A_FOLDER = 12
_MOST_SCANNED = 2000
_MOST_NOTES_BYTES = 64_000

_INTRODUCTION = """\
You are working in the folder {root}, and paths start there. Look with your tools before you answer or \
change anything. Keep a change to what was asked, run the project's checks if you can, and say what you \
ran. If you have no tool to edit or run, others are working beside you: say what should change."""


def briefing(workspace: Workspace) -> str:
    # The layout is taken once, since a system prompt that changes spoils the provider's cache.
    workspace.layout = workspace.layout or _layout(workspace)
    parts = [_INTRODUCTION.format(root=workspace.root), tagged("layout", workspace.layout)]
    try:
        if notes := _notes(workspace):
            parts.append(tagged("file", notes, path="AGENTS.md"))
    except AiaError as error:
        workspace.session.warn_once(f"AGENTS.md is left out: {error}")
    text = workspace.session.secrets.hide_from_model("\n\n".join(parts))
    return text.encode(errors="replace").decode()


def _notes(workspace: Workspace) -> str:
    path = workspace.locate("AGENTS.md")
    if not path.is_file():
        return ""
    if (workspace.folder / "AGENTS.md").is_symlink() and (reason := workspace.reason_to_ask("AGENTS.md")):
        raise AiaError(f"it links to a file that {reason}.")
    if path.stat().st_size > _MOST_NOTES_BYTES:
        raise AiaError(f"it is larger than {_MOST_NOTES_BYTES // 1000} KB.")
    return decode(workspace.session.inputs.data(path), "it").strip()


def _layout(workspace: Workspace) -> str:
    """The top level, with the first few names in each folder."""
    top = entries(workspace.folder)
    ignored = workspace.ignored(top)
    top = [name for name in top if name not in ignored]
    lines = []
    for name in top[:_MOST_ENTRIES]:
        inside = entries(workspace.folder / name) if name.endswith("/") else []
        lines.append(" ".join([shorten(name), *_first(inside, _MOST_IN_A_FOLDER)]))
    if len(top) > _MOST_ENTRIES:
        lines.append("…")
    return "\n".join(lines) or "The folder is empty."


def _first(names: list[str], count: int) -> list[str]:
    if not names:
        return []
    shown = [*map(shorten, names[:count]), *["…"] * (len(names) > count)]
    return [f"({', '.join(shown)})"]


def entries(folder: Path) -> list[str]:
    """The names in a folder, with a slash after each folder's."""
    try:
        with os.scandir(folder) as scan:
            found = [each for each in islice(scan, _MOST_SCANNED) if each.name not in (".git", "__pycache__")]
    except OSError:
        return []
    return sorted(each.name + "/" * each.is_dir(follow_symlinks=False) for each in found)
