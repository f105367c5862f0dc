"""Work in steps, announced as events so that a tracker can follow it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, NamedTuple

from aia.base.errors import describe

if TYPE_CHECKING:
    from aia.engine.session import Session


class Step:
    """One piece of a plan."""

    __public__ = "title assignee result error"

    def __init__(self, title: str, assignee: str = "") -> None:
        self.title = title
        self.assignee = assignee
        self.result = ""
        self.error = ""


class Plan:
    """`async with Plan(...) as plan`, then `async with plan.doing(step)` around each step's work."""

    __public__ = "kind title steps error add doing"

    def __init__(self, session: Session, kind: str, title: str, steps: Iterable[Step]) -> None:
        self.kind = kind
        """What made it: a mode's name, or `pipeline`."""
        self.title = title
        self.steps = list(steps)
        self.error = ""
        self._session = session

    async def __aenter__(self) -> Plan:
        await self._session.emit(PlanStarted(self))
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error:
            self.error = describe(error)
        await self._session.emit(PlanEnded(self))

    async def add(self, step: Step) -> None:
        """Appends a step that was not known at the start."""
        self.steps.append(step)
        await self._session.emit(StepAdded(self, step))

    @asynccontextmanager
    async def doing(self, step: Step) -> AsyncIterator[Step]:
        """Marks the step as started, and then as done, failed or cancelled."""
        try:
            await self._session.emit(StepStarted(self, step))
            yield step
        except BaseException as error:
            step.error = describe(error)
            raise
        finally:
            await self._session.emit(StepEnded(self, step))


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
