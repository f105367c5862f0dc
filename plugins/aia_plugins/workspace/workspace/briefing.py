"""What a robot is told of the workspace in its system prompt, and later on in the results of its calls."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from aia import AiaError, Session, ToolUse, Transcript, git, git_root, shorten, tagged

from . import house_rules, skills
from .folder import Workspace
from .shell import shell

_MOST_ENTRIES = 60
_MOST_IN_A_FOLDER = 12
_MOST_SCANNED = 2000

_INTRODUCTION = """\
You are working in the folder {root}, and paths start there. Look with your tools before you answer or \
change anything."""
_ABOUT_CHANGES = """ Keep a change to what was asked, run the project's checks if you can, and say what you \
ran. If you have no tool to edit or run, others are working beside you: say what should change."""
_ABOUT_RULES = "Follow these rules. Each file covers all under its folder, and a deeper one wins."


def briefing(workspace: Workspace, may_change: bool = True) -> str:
    """It is written once for a chat, since a system prompt that changes spoils the provider's cache."""
    written: dict[Path, str] = workspace.session.state("workspace.briefings", dict)
    if workspace.root not in written:
        rules = house_rules.at_the_start(workspace)
        parts = [
            _surroundings(workspace),
            tagged("layout", _layout(workspace)),
            skills.listing(workspace),
            *([_ABOUT_RULES, *rules] if rules else []),
        ]
        written.setdefault(workspace.root, "\n\n".join(filter(None, parts)))
    introduction = _INTRODUCTION.format(root=workspace.root) + _ABOUT_CHANGES * may_change
    return house_rules.sendable(workspace, f"{introduction}\n{written[workspace.root]}")


def forget(session: Session) -> None:
    """A new chat is told of the workspace as it is now."""
    session.state("workspace.briefings", dict).clear()
    session.state("workspace.skills", dict).clear()


def unheard(workspace: Workspace, use: ToolUse, texts: Sequence[str]) -> list[str]:
    """Those that the calling robot cannot see yet. They count as told for the other calls of its reply."""
    if not texts:
        return []
    session = workspace.session
    replies: dict[str, tuple[Transcript, set[str]]] = session.state("workspace.told", dict)
    if use.robot not in replies or replies[use.robot][0] is not use.conversation:
        replies[use.robot] = (use.conversation, set())
    told = replies[use.robot][1]
    written: dict[Path, str] = session.state("workspace.briefings", dict)
    visible = [written.get(workspace.root, ""), *(message.text for message in use.conversation)]
    new = [text for text in texts if text not in told and not any(text in each for each in visible)]
    told.update(new)
    return new


def _surroundings(workspace: Workspace) -> str:
    facts = {
        "Date": time.strftime("%Y-%m-%d"),
        "System": _system(),
        "Shell": "bash" if shell().endswith("bash") else "POSIX sh, not bash",
        "Git branch at the start": _branch(workspace.root),
    }
    return " ".join(f"{name}: {fact}." for name, fact in facts.items() if fact)


def _system() -> str:
    name = "macOS" if platform.system() == "Darwin" else platform.system()
    with suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{name}, {platform.machine()}"


def _branch(folder: Path) -> str:
    with suppress(AiaError):  # there is no commit yet
        if git_root(folder):
            name = shorten(os.fsdecode(git(folder, "rev-parse", "--abbrev-ref", "HEAD")))
            return "none (detached)" if name == "HEAD" else name
    return ""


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


def entries(folder: Path, most: int | None = _MOST_SCANNED) -> list[str]:
    """The names in a folder, with a slash after each folder's."""
    try:
        with os.scandir(folder) as scan:
            found = [each for each in islice(scan, most) if each.name not in (".git", "__pycache__")]
    except OSError:
        return []
    return sorted(each.name + "/" * each.is_dir(follow_symlinks=False) for each in found)
