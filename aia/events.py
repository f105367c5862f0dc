"""What a `Listener` can hear."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from aia.plans import Plan, Step
    from aia.provider import Model, Request, Usage
    from aia.tools import ToolUse
    from aia.turn import Turn


class SessionStarted:
    """Settings are final, and nothing is sent yet. An `AiaError` from a listener stops the run."""


class ChatOpened:
    """An interactive chat is about to take its first message."""


class BannerWanted(NamedTuple):
    """The banner is being drawn. Call `add(label, text)` to give it a line."""

    add: Callable[[str, str], None]


class InputHandled:
    """A line, or the command line's message, is dealt with: answered, failed or cancelled."""


class SessionClosing:
    """The last event. Plugins' state is still open."""


class TurnStarted(NamedTuple):
    """A message is about to be handled. A listener may set `turn.quiet` or `turn.schema`."""

    turn: Turn


class TurnEnded(NamedTuple):
    """The turn is answered, failed or cancelled, and what came of it is in the transcript."""

    turn: Turn


class RequestStarted(NamedTuple):
    """One try at a request."""

    request: Request
    provider: str


class RequestEnded(NamedTuple):
    """One try is over. Those that may have been billed are kept in `session.ledger`."""

    robot: str
    model: Model
    usage: Usage | None
    """`None` if the server reported none."""
    seconds: float
    error: str = ""


class ToolStarted(NamedTuple):
    """The guards have let a tool call through."""

    use: ToolUse


class ToolEnded(NamedTuple):
    """A tool call has its result, or its error."""

    use: ToolUse
    result: str
    failed: bool
    seconds: float


class PlanStarted(NamedTuple):
    """A mode or a pipeline has laid out its steps."""

    plan: Plan


class StepAdded(NamedTuple):
    """A running plan has grown."""

    plan: Plan
    step: Step


class StepStarted(NamedTuple):
    """Work on a step begins."""

    plan: Plan
    step: Step


class StepEnded(NamedTuple):
    """The step has its `result`, or its `error` if it failed or was cancelled."""

    plan: Plan
    step: Step


class PlanEnded(NamedTuple):
    """No more steps will run. `plan.error` says why, if it stopped early."""

    plan: Plan
