"""The skills that a robot may load with the `skill` tool. Nothing in one is expanded or run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aia import (
    AiaError,
    Document,
    Roles,
    ToolResult,
    Transcript,
    did_you_mean,
    is_key_file,
    list_files,
    shorten,
    tagged,
)

from . import house_rules
from .folder import Workspace

_LONGEST_DESCRIPTION = 1024
_MOST_FILES_NAMED = 50


class Skill(NamedTuple):
    folder: Path
    description: str
    is_the_projects: bool


def known(workspace: Workspace) -> dict[str, Skill]:
    """By name, as they were when the chat began. The project's nearest takes a name that several have."""
    by_root: dict[Path, dict[str, Skill]] = workspace.session.state("workspace.skills", dict)
    if workspace.root not in by_root:
        by_root[workspace.root] = dict(sorted(dict(_found(workspace)).items()))
    return by_root[workspace.root]


def listing(workspace: Workspace) -> str:
    lines = [f"{name}: {skill.description}" for name, skill in known(workspace).items()]
    return tagged("skills", "\n".join(lines)) if lines else ""


def load(workspace: Workspace, name: str) -> ToolResult:
    skills = known(workspace)
    if name not in skills:
        raise AiaError(f"There is no skill named '{shorten(name)}'.{did_you_mean(name, skills)}")
    skill = skills[name]
    text = _document(workspace, skill.folder, skill.is_the_projects).body.strip()
    if others := [each for each in list_files(skill.folder).files if each != "SKILL.md"]:
        named = ", ".join(others[:_MOST_FILES_NAMED]) + ", …" * (len(others) > _MOST_FILES_NAMED)
        text += f"\n\n[You can read its other files, in {skill.folder}: {named}]"
    text = house_rules.sendable(workspace, tagged("skill", text, name=name))
    return ToolResult(text, pinned=text, summary=shorten(skill.description))


def lets_read(workspace: Workspace, given: str, conversation: Transcript) -> bool:
    """Whether a path is among the files of a skill that this robot has loaded."""
    path = workspace.locate(given)
    for name, skill in known(workspace).items():
        if path.is_relative_to(skill.folder):
            is_hidden = any(part.startswith(".") for part in path.relative_to(skill.folder).parts)
            opening = tagged("skill", "", name=name).partition("\n")[0]
            is_loaded = any(opening in message.text for message in conversation)
            is_a_key = is_key_file(workspace.folder / os.path.expanduser(given))
            return is_loaded and not (is_hidden or is_a_key or workspace.is_hidden(path))
    return False


def _found(workspace: Workspace) -> Iterator[tuple[str, Skill]]:
    session = workspace.session
    roles = session.service(Roles)
    users = [Path.home() / ".agents/skills", *([roles.skills_folder(session)] if roles else [])]
    project = house_rules.project_of(workspace)
    projects = [each / ".agents/skills" for each in house_rules.folders_down_to(project, workspace.root)]
    for shelf in [*users, *projects]:
        is_the_projects = shelf in projects
        for file in sorted(shelf.glob("*/SKILL.md")):
            folder = file.parent if is_the_projects else file.parent.resolve()
            try:
                document = _document(workspace, folder, is_the_projects)
            except (AiaError, OSError) as error:
                session.warn_once(f"The skill {file.parent} is left out: {error}")
                continue
            about = str(document.meta.get("description") or document.body.strip().partition("\n")[0])
            if document.meta.get("disable-model-invocation") is not True:
                yield file.parent.name, Skill(folder, shorten(about, _LONGEST_DESCRIPTION), is_the_projects)


def _document(workspace: Workspace, folder: Path, is_the_projects: bool) -> Document:
    file = folder / "SKILL.md"
    house_rules.check(house_rules.project_of(workspace) if is_the_projects else None, file)
    document = workspace.session.inputs.document(file)
    if not document.body.strip():
        raise AiaError(f"{file} has no text after its front matter.")
    return document
