"""The ids and descriptions of all the prompts."""

from __future__ import annotations

import os
from pathlib import Path

from aia import AiaError, Document, Session, shorten
from aia_plugins.prompts._shared.folders import prompts_folder, roles_folder, skills_folder


def ids(session: Session) -> list[str]:
    root = prompts_folder(session)
    not_prompts = {roles_folder(session), skills_folder(session)} - {root}
    found, visited = [], set()
    for directory, folders, files in os.walk(root, followlinks=True):
        here = Path(directory)
        if here in not_prompts or (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        prefix = "" if here == root else f"{here.relative_to(root)}/"
        found += [prefix + name[:-3] for name in files if name.endswith(".md") and not name.startswith(".")]
    return sorted(filter(str.isprintable, found))  # a shell prints its completions as they stand


def summaries(session: Session) -> dict[str, str]:
    """A line about each prompt, by its id."""
    return {name: _summary(session, name) for name in ids(session)}


def _summary(session: Session, name: str) -> str:
    try:
        document = session.inputs.document(prompts_folder(session) / f"{name}.md")
    except AiaError as error:
        return f"({error})"
    parameters = document.meta.get("parameters")
    takes = (
        f" ({', '.join(map(str, parameters))})" if parameters and isinstance(parameters, dict | list) else ""
    )
    return shorten(description(document), 70) + takes


def description(document: Document) -> str:
    text = document.meta.get("description") or document.meta.get("title")
    return text if isinstance(text, str) else document.body.lstrip().partition("\n")[0]
