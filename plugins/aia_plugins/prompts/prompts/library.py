"""Loading and listing prompts. Running one looks at its own file only, however large the library is."""

from __future__ import annotations

import os
from pathlib import Path

from aia import AiaError, Document, Session, columns, did_you_mean, matches_terms, shorten

from . import find, folder, refuse_old_format


def load(session: Session, name: str, named_by: Document | None = None) -> Document:
    if path := find(session, name):
        return session.inputs.document(path)
    refuse_old_format(session, name)
    where = f"{named_by.path}: " if named_by else ""
    hint = did_you_mean(name, ids(session)) or f" There is no {shorten(name)}.md in {folder(session)}."
    raise AiaError(f"{where}Unknown prompt '{shorten(name)}'.{hint}")


def ids(session: Session) -> list[str]:
    root = folder(session)
    not_prompts = {root / "roles", root / "skills"}
    if role_folders := session.service("roles.folders"):
        not_prompts = set(role_folders(session)) - {root}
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


def listing(session: Session, terms: str) -> str:
    rows = [row for row in summaries(session).items() if matches_terms(" ".join(row), terms)]
    if not rows:
        session.notice(
            f"No prompts {'match' if terms else 'are'} in {folder(session)}. A prompt is a file ID.md."
        )
    return columns(list(rows))


def _summary(session: Session, name: str) -> str:
    try:
        document = session.inputs.document(folder(session) / f"{name}.md")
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
