"""The step that plugins may take before each of a robot's requests."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from aia.base.errors import TooLong
    from aia.engine.robot import Robot
    from aia.spec.messages import Message, Transcript
    from aia.spec.provider import Request, Usage


class Round(NamedTuple):
    """A request that a robot is about to send."""

    robot: Robot
    request: Request
    log: Transcript
    """The whole conversation, with the robot's steps so far."""
    seen: Transcript
    """The messages that the request is made of: since the robot's latest summary, if it has one."""
    usage: Usage | None
    """That of the robot's last request in this answer, if this one only adds to it."""
    refusal: TooLong | None
    """Set if the server has just refused this request."""
    request_with: Callable[[Transcript], Request]
    """The same request with other messages, such as a part of `seen`."""


class RoundPreparer(Protocol):
    """Has a say before each round, and again after a refusal. Every one that is loaded is asked."""

    async def prepare(self, coming: Round) -> Message | None:
        """A user's message with an `aside` to add to the robot's steps, such as a summary."""
