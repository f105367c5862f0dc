"""A role is a prompt file: `roles/ID.md` in the prompts directory, or a path."""

from __future__ import annotations

import os
from pathlib import Path

from aia import AiaError, Expander, Session, did_you_mean, shorten, start_of_paths
from aia_plugins.prompts._shared.folders import roles_folder

from .common import is_path, may_be_path, table
from .texts import texts_of


def files(session: Session) -> dict[str, Path]:
    root = roles_folder(session)
    found = {path.relative_to(root).as_posix().removesuffix(".md"): path for path in root.rglob("*.md")}
    return {id: path for id, path in sorted(found.items()) if not path.name.startswith(".")}


def find(session: Session, name: str) -> Path:
    root = roles_folder(session)
    id = name.removeprefix(f"{session.settings['prompts.roles_prefix']}/").removesuffix(".md")
    places = [] if is_path(name) else [root / f"{id}.md"]
    if may_be_path(name):
        key = "prompts.role" if name == session.settings["prompts.role"] else "models"
        is_recruits = key == "models" and all(name != each.get("role") for each in session.settings[key])
        path = (
            start_of_paths(session) / os.path.expanduser(name)
            if is_recruits
            else session.settings.path(key, name)
        )
        places += [path, Path(f"{path}.md")]
    for path in places:
        if os.path.exists(path) and not os.path.isdir(path):
            return path
    if os.path.isfile(old := root / f"{id}.txt"):
        raise AiaError(f"{old} is in the Ruby AIA's old format. Save it as {old.stem}.md.")
    near = did_you_mean(id, files(session)) or " --list-roles shows them all."
    where = shorten(str(places[0]), 200) if places else "that name"
    raise AiaError(f"Role '{shorten(name)}' not found: there is no file {where}.{near}")


async def text(session: Session, name: str) -> str:
    """A role's text. A session and its children render it once, so that its commands run once."""
    texts = texts_of(session)
    key = ("role", roles_folder(session), start_of_paths(session), name)
    async with texts.rendering:
        if key not in texts.by_key:
            path = find(session, name)
            document = session.inputs.document(path)
            if not document.body.strip():
                session.warn_once(f"The role {document.path} has no text.")
            expander = session.service(Expander)
            body = await expander.expand_document(session, document, {}) if expander else document.body
            texts.keep(key, path, body.strip())
        return texts.by_key[key]


def listing(session: Session) -> str:
    return (
        table(session, files(session))
        or f"No roles yet. A role is a file such as {roles_folder(session)}/tutor.md."
    )
