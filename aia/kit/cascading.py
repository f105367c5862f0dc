"""How the mode `cascade` hands its CHECK to the plugin that can run one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.engine.turn import Turn


class CheckedCascade(Protocol):
    """Has models take a task in their order, until a command passes."""

    async def check(self, session: Session, check: str) -> None:
        """Raises if it could not be done, as when there is no workspace."""

    async def run(self, turn: Turn, check: str) -> None:
        """Answers the turn. `turn.seated` are the models, in their order."""
