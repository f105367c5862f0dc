"""AGENTS.md, or CLAUDE.md where a folder has none: the user's own, and those of the repository's folders."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from aia import AiaError, config_dir, decode, is_key_file, tagged

from .folder import Workspace, is_plain
from .mounts import repository_around

_NAMES = ("AGENTS.md", "CLAUDE.md")
_MOST_BYTES = 64_000


def project_of(workspace: Workspace) -> Workspace:
    """The whole repository that a workspace is a part of. For a copy it is the real one."""
    top = repository_around(workspace.root)
    return Workspace(workspace.session, top or workspace.root) if top or workspace.is_copy else workspace


def folders_down_to(project: Workspace, folder: Path) -> list[Path]:
    return [each for each in reversed([folder, *folder.parents]) if each.is_relative_to(project.root)]


def at_the_start(workspace: Workspace) -> list[str]:
    """The user's own rules, and then those from the repository's top down to the workspace."""
    project = project_of(workspace)
    folders = folders_down_to(project, workspace.root)
    found = [_rules_in(workspace, None, config_dir()), *(_rules_in(workspace, project, f) for f in folders)]
    return list(filter(None, found))


def for_paths(workspace: Workspace, given: Iterable[str]) -> list[str]:
    """All the repository's rules that hold for these files or folders, from the outermost."""
    project = project_of(workspace)
    paths = (workspace.locate(each) for each in given if "\0" not in each)
    inside = (path for path in paths if path.is_relative_to(workspace.folder))
    real = (workspace.root / workspace.name_of(path) for path in inside)
    folders = {folder for path in real for folder in folders_down_to(project, path)}
    return list(filter(None, (_rules_in(workspace, project, folder) for folder in sorted(folders))))


def check(project: Workspace | None, path: Path) -> None:
    """Raises unless a file may be sent unasked. The links of a `project` are not trusted."""
    if project and not is_plain(path) and (reason := project.reason_to_ask(str(path))):
        raise AiaError(f"it links to a file that {reason}.")
    if not path.is_file():  # reading a pipe might never end
        raise AiaError("it is not a plain file.")
    if is_key_file(path):
        raise AiaError("it holds keys.")
    if path.stat().st_size > _MOST_BYTES:
        raise AiaError(f"it is larger than {_MOST_BYTES // 1000} KB.")


def sendable(workspace: Workspace, text: str) -> str:
    """The text as the model will get it, so that it can be recognised in the conversation."""
    return workspace.session.secrets.hide_from_model(text).encode(errors="replace").decode()


def _rules_in(workspace: Workspace, project: Workspace | None, folder: Path) -> str:
    path = next((folder / name for name in _NAMES if os.path.isfile(folder / name)), None)
    if not path:
        return ""
    # What an ignored folder holds, such as a package in node_modules, does not speak for the project.
    if project and workspace.root in folder.parents and project.reason_to_ask(str(folder)):
        return ""
    name = os.path.relpath(path, workspace.root) if project else str(path)
    try:
        check(project, path)
        text = decode(workspace.session.inputs.data(path), name, workspace.session.warn_once).strip()
    except (AiaError, OSError) as error:
        workspace.session.warn_once(f"{name} is left out: {error}")
        return ""
    return text and sendable(workspace, tagged("rules", text, path=name))
