"""The service by which a plugin stands in for the disk when a robot reads or changes a file's text."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from aia.engine.session import Session


class TextFiles(Protocol):
    """Where the workspace's `read`, `edit` and `write` find a file's text, such as an editor's buffers.

    The path is absolute, and the guards have allowed it. /diff and /undo start from the text as it was read.
    """

    async def read(self, session: Session, path: Path) -> str | None:
        """The file's whole text, or `None` to have it read from the disk."""

    async def write(self, session: Session, path: Path, text: str) -> bool:
        """Replaces or creates the file. Return `False` to have it written to the disk."""
