"""A mode's steps as the editor's plan."""

from __future__ import annotations

from typing import Literal

from acp import schema

from aia import PlanEnded, Step, StepEnded, StepStarted, shorten

from . import PlanEvent
from .editor import Editor

Status = Literal["pending", "in_progress", "completed"]


class Plans:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._statuses: dict[Step, Status] = {}

    def hear(self, event: PlanEvent) -> None:
        if isinstance(event, StepStarted):
            self._statuses[event.step] = "in_progress"
        elif isinstance(event, StepEnded):  # the protocol has no status for a failure
            self._statuses[event.step] = "pending" if event.step.error else "completed"
        elif isinstance(event, PlanEnded):
            for step in event.plan.steps:
                self._statuses.pop(step, None)
            return
        self._editor.update(schema.AgentPlanUpdate(entries=list(map(self._entry, event.plan.steps))))

    def _entry(self, step: Step) -> schema.PlanEntry:
        words = f"{step.assignee}: {step.title}" if step.assignee else step.title
        failure = f" (not done: {shorten(step.error, 200)})" if step.error else ""
        status = self._statuses.get(step, "pending")
        return schema.PlanEntry(content=words + failure, priority="medium", status=status)
