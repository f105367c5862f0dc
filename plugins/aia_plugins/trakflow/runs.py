"""How the run of a mode or a pipeline is laid out as tasks.

A pipeline is a plan with steps. A delegation is a short-lived workflow. A specialist's work is one task.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from aia import shorten

from .board import Board
from .task import TITLE_WIDTH

ROOT = 0
"""The place of the run itself. Its steps are numbered from 1."""

DELEGATIONS = "Work delegated in AIA"
"""The title of the plan that every delegation is a run of: `tf` knows a workflow only by its plan."""


class State(NamedTuple):
    """What a run, or one of its steps, looks like now."""

    text: str
    assignee: str
    status: str
    reason: str


class Row(NamedTuple):
    task_id: str
    state: State


def save(board: Board, kind: str, states: Mapping[int, State], saved: Mapping[int, Row]) -> dict[int, Row]:
    """Write the states that differ from those saved before, and return what is saved now."""
    rows = dict(saved)
    for place, state in states.items():
        if place in saved and saved[place].state == state:
            continue
        if kind == "spawn" and (place == ROOT or state.status == "open"):
            continue  # An open task would be ready for any robot to claim.
        task_id = saved[place].task_id if place in saved else _add(board, kind, place, state, rows)
        if place == ROOT and kind == "pipeline":
            board.update(task_id, note=state.reason and f"[Stopped] {state.reason}")  # A plan stays open.
        elif state.status != "open":
            board.mark(task_id, state.status, state.reason, assignee=state.assignee or None)
        rows[place] = Row(task_id, state)
    return rows


def _add(board: Board, kind: str, place: int, state: State, rows: Mapping[int, Row]) -> str:
    title = (state.text if len(state.text) <= TITLE_WIDTH else shorten(state.text, TITLE_WIDTH)) or kind
    fields = {"description": "" if title == state.text else state.text, "assignee": state.assignee or None}
    if kind == "spawn":
        return board.add(title, **fields).id
    if place != ROOT:
        # `tf` sorts steps by title.
        return board.add(f"{place:02}. {title}", parent_id=rows[ROOT].task_id, **fields).id
    if kind == "pipeline":
        return board.add(title, plan=True, **fields).id
    source = board.plan_titled(DELEGATIONS) or board.add(DELEGATIONS, plan=True)
    return board.add(title, source_plan_id=source.id, ephemeral=True, **fields).id
