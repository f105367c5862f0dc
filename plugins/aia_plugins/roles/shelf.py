"""What roles and skills have in common: where they are, and how they are listed."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from aia import AiaError, Session, columns, shorten


def prompts_dir(session: Session) -> Path:
    return session.settings.get("prompts.dir") or Path.home() / ".prompts"


def table(session: Session, files: Mapping[str, Path], terms: str = "") -> str:
    """A line for each file whose id, name or description holds every term, and no `-term`."""
    words = terms.casefold().split()
    wanted = [word.removeprefix("+") for word in words if not word.startswith("-")]
    unwanted = [word[1:] for word in words if word.startswith("-") and word[1:]]
    rows = []
    for id, path in files.items():
        about = _about(session, id, path)
        known = f"{id} {about}".casefold()
        if all(word in known for word in wanted) and not any(word in known for word in unwanted):
            rows.append((id, shorten(about, 200)))
    return columns(rows)


def _about(session: Session, id: str, path: Path) -> str:
    try:
        document = session.inputs.document(path)
    except AiaError as error:
        return f"(unusable) {error}"
    name = str(document.meta.get("name") or id)
    description = str(document.meta.get("description") or document.body.strip().partition("\n")[0])
    return description if name == id else f"{name}: {description}"
