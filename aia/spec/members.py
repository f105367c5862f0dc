"""Who is in the conversation."""

from typing import NamedTuple


class Member(NamedTuple):
    """Who a robot is. `session.robot(member)` puts one to work."""

    name: str
    model: str
    role: str = ""
    instructions: str = ""
    """Its own part of the system prompt."""
    position: int | None = None
    """Its place among the `models`. Recruits and a mode's helpers have none."""

    @property
    def about(self) -> str:
        """Who it is, in its own instructions. Skills come first there, and this comes last."""
        return self.instructions.rpartition("\n\n")[2]

    @property
    def seat(self) -> str:
        """Marks its messages in the transcript, and outlasts a new name or model."""
        return self.name.lower() if self.position is None else f"#{self.position}"
