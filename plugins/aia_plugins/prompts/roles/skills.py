"""A skill is `ID/SKILL.md` in the skills directory, or a path. Skills are passed around, so none is run."""

from __future__ import annotations

import os
from pathlib import Path

from aia import AiaError, Session, did_you_mean, shorten, start_of_paths
from aia_plugins.prompts._shared.folders import skills_folder

from .common import may_be_path, table
from .texts import texts_of


def files(session: Session) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(skills_folder(session).glob("*/SKILL.md"))}


def find(session: Session, name: str) -> Path:
    """The skill with this id, or the only one whose id starts so."""
    known = files(session)
    starting = [id for id in known if name and id.casefold().startswith(name.casefold())]
    matches = [name] if name in known else [id for id in starting if len(id) == len(name)] or starting
    if len(matches) == 1:
        return known[matches[0]]
    if matches:
        raise AiaError(f"Skill '{name}' could be {' or '.join(matches)}. Give more of its id.")
    near = did_you_mean(name, known) or " --list-skills shows them all."
    raise AiaError(f"Skill '{shorten(name)}' not found in {skills_folder(session)}.{near}")


def _at_path(session: Session, name: str) -> Path:
    is_set = name in session.settings["prompts.skills"]
    path = (
        session.settings.path("prompts.skills", name)
        if is_set
        else start_of_paths(session) / os.path.expanduser(name)
    )
    if os.path.isdir(path):
        path /= "SKILL.md"
    if not os.path.exists(path):
        raise AiaError(f"Skill '{shorten(name)}' not found: there is no file {shorten(str(path), 200)}.")
    return path


def text(session: Session, name: str, *, by_path: bool) -> str:
    """A skill's text. It is read once a session, since each request needs it."""
    texts = texts_of(session)
    by_path = by_path and may_be_path(name)
    key = ("skill", start_of_paths(session) if by_path else skills_folder(session), name)
    if key not in texts.by_key:
        path = _at_path(session, name) if by_path else find(session, name)
        if not (body := session.inputs.document(path).body.strip()):
            raise AiaError(f"{path} has no text after its front matter.")
        texts.keep(key, path, body)
    return texts.by_key[key]


def listing(session: Session, terms: str) -> str:
    if not (known := files(session)):
        return f"No skills yet. A skill is a file such as {skills_folder(session)}/review/SKILL.md."
    return table(session, known, terms) or f"No skills match '{terms}'."
