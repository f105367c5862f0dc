"""Looking at the project with or without `-w`, as it is or as a commit has it."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

from aia import Session, Tool, WorkspaceCopy


class View(Protocol):
    """The project's files, to read. Nobody is asked about it: what would need a question is refused."""

    folder: Path
    """Where its files are."""

    def tools(self) -> list[Tool]: ...

    def private_among(self, names: Collection[str]) -> set[str]:
        """Those that are kept from models, as key files and ignored files are. It blocks."""

    def text_diff(self, name: str, old_blob: str) -> str:
        """The diff of a file that Git takes for binary, as it does UTF-16, or '' if it is so. It blocks."""

    def instructions(self, names: Collection[str]) -> str:
        """What a robot's system prompt lacks of the layout, and of the rules for these files. It blocks."""

    async def prepare_copies(self, least: int) -> int:
        """How many copies the disk has room for: none without `--sandbox`, or else `least` or an error."""

    def copy(self) -> AbstractAsyncContextManager[WorkspaceCopy]:
        """A copy of these files with the installed dependencies, for as long as the block lasts."""


class Views(Protocol):
    """The workspace plugin's service for the rest of its group."""

    def __call__(self, session: Session, commit: str = "") -> AbstractAsyncContextManager[View]: ...
