"""A workbook's rows."""

from __future__ import annotations

from aia import Session


def workbook_suffixes(session: Session) -> tuple[str, ...]:
    return ()


def workbook_rows(session: Session, name: str, tab: str | None) -> list[tuple[int, list[str]]] | None:
    return None
