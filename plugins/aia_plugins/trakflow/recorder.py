"""Follows plans as they run, and writes them down in the background, so that no answer waits for a lock."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from aia import AiaError, Plan, PlanEnded, Session, StepEnded, StepStarted

from .runs import ROOT, Row, State, save
from .task import storable
from .tracker import in_background, locked

if TYPE_CHECKING:
    from . import PlanEvent

EXIT_PATIENCE = 5.0
"""Seconds for which a locked database may hold up the exit."""

EXCERPT = 1000
"""Characters kept of a prompt, a result or an error."""


class Run:
    def __init__(self) -> None:
        self.states: dict[int, State] = {}
        self.saved: dict[int, Row] = {}


class Recorder:
    """Keeps each run's latest state rather than a queue of events, so a write that failed is made up for."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._runs: dict[Plan, Run] = {}
        self._writer: asyncio.Task[None] | None = None
        self._behind = False
        self._told = False

    def hear(self, event: PlanEvent) -> None:
        plan = event.plan
        states = self._runs.setdefault(plan, Run()).states
        states.setdefault(ROOT, self._state(plan.title, "", "in_progress"))
        for place, step in enumerate(plan.steps, 1):
            if place not in states:
                states[place] = self._state(step.title, step.assignee, "open")
        match event:
            case StepStarted(step=step):
                states[plan.steps.index(step) + 1] = self._state(step.title, step.assignee, "in_progress")
            case StepEnded(step=step):
                status, reason = ("blocked", step.error) if step.error else ("closed", step.result)
                states[plan.steps.index(step) + 1] = self._state(step.title, step.assignee, status, reason)
            case PlanEnded():
                error = plan.error or next((step.error for step in plan.steps if step.error), "")
                states[ROOT] = self._state(plan.title, "", "blocked" if error else "closed", error)
        self._wake()

    async def caught_up(self) -> None:
        """Returns when all that was heard is written, or has failed."""
        if self._writer:
            await asyncio.wait([self._writer])

    async def aclose(self) -> None:
        if not self._runs:
            return
        self._wake()
        with self._session.screen.activity("TrakFlow"):
            try:
                await asyncio.wait_for(self.caught_up(), EXIT_PATIENCE)
            except TimeoutError:
                self._tell(locked())

    def _state(self, text: str, assignee: str, status: str, reason: str = "") -> State:
        return State(self._excerpt(text), self._excerpt(assignee), status, self._excerpt(reason))

    def _excerpt(self, text: str) -> str:
        text = self._session.secrets.redact(text).strip()
        return storable(text[:EXCERPT]) + "…" * (len(text) > EXCERPT)

    def _wake(self) -> None:
        self._behind = True
        if not self._writer or self._writer.done():
            self._writer = self._session.background(self._write())

    async def _write(self) -> None:
        while self._behind:
            self._behind = False
            for plan, run in list(self._runs.items()):
                states = dict(run.states)
                work = partial(save, kind=plan.kind, states=states, saved=run.saved)
                try:
                    run.saved = await in_background(self._session.folder, work, write=True, share_new=False)
                except AiaError as error:
                    self._tell(error)
                else:
                    if states[ROOT].status != "in_progress":
                        del self._runs[plan]

    def _tell(self, error: AiaError) -> None:
        if not self._told:
            self._told = True
            self._session.warn(f"This work could not be recorded in TrakFlow. {error}", error)


def recorder_of(session: Session) -> Recorder:
    return session.state("trakflow", lambda: Recorder(session))
