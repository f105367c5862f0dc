"""What roles and skills have in common: how they are named and listed."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from aia import AiaError, Session, columns, matches_terms, shorten


def is_path(name: str) -> bool:
    """Whether it can only be a path. A bare id never is, since the current directory may be a stranger's."""
    return name.startswith(("/", "./", "../", "~"))


def may_be_path(name: str) -> bool:
    return is_path(name) or "/" in name or name.endswith(".md")


def table(session: Session, files: Mapping[str, Path], terms: str = "") -> str:
    """A line for each file whose id, name and description match the terms."""
    rows = [(id, _about(session, id, path)) for id, path in files.items()]
    return columns([(id, shorten(about, 200)) for id, about in rows if matches_terms(f"{id} {about}", terms)])


def _about(session: Session, id: str, path: Path) -> str:
    try:
        document = session.inputs.document(path)
    except AiaError as error:
        return f"(unusable) {error}"
    name = str(document.meta.get("name") or id)
    description = str(document.meta.get("description") or document.body.strip().partition("\n")[0])
    return description if name == id else f"{name}: {description}"
