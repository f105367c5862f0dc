"""Loading and listing prompts. Running one looks at its own file only, however large the library is."""

from __future__ import annotations

from aia import AiaError, Document, Session, columns, did_you_mean, matches_terms, shorten
from aia_plugins.prompts._shared.folders import prompts_folder
from aia_plugins.prompts._shared.library import ids, summaries

from . import find, refuse_old_format


def load(session: Session, name: str, named_by: Document | None = None) -> Document:
    if path := find(session, name):
        return session.inputs.document(path)
    refuse_old_format(session, name)
    where = f"{named_by.path}: " if named_by else ""
    folder = prompts_folder(session)
    hint = did_you_mean(name, ids(session)) or f" There is no {shorten(name)}.md in {folder}."
    raise AiaError(f"{where}Unknown prompt '{shorten(name)}'.{hint}")


def listing(session: Session, terms: str) -> str:
    rows = [row for row in summaries(session).items() if matches_terms(" ".join(row), terms)]
    if not rows:
        folder = prompts_folder(session)
        session.notice(f"No prompts {'match' if terms else 'are'} in {folder}. A prompt is a file ID.md.")
    return columns(list(rows))
