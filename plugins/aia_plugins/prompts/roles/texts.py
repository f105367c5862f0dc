"""The texts of roles and skills, which a session and its children read once."""

from __future__ import annotations

import asyncio
from collections.abc import Hashable
from pathlib import Path

from aia import Session


class Texts:
    def __init__(self) -> None:
        self.by_key: dict[Hashable, str] = {}
        self.rendering = asyncio.Lock()
        self._sources: dict[Hashable, tuple[Path, int | None]] = {}

    def keep(self, key: Hashable, path: Path, text: str) -> None:
        self.by_key[key] = text
        self._sources[key] = (path, _changed_at(path))

    def forget_edited(self) -> None:
        for key, (path, changed_at) in list(self._sources.items()):
            if _changed_at(path) != changed_at:
                del self.by_key[key], self._sources[key]


def texts_of(session: Session) -> Texts:
    return session.shared("roles.texts", Texts)


def _changed_at(path: Path) -> int | None:
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return None
