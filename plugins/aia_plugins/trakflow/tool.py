"""The task board, as a tool for models."""

from __future__ import annotations

from itertools import islice, pairwise
from typing import Any

import jsonschema

from aia import AiaError, Tool, ToolUse

from . import listing
from .board import Board
from .task import DONE, Dependency
from .tracker import in_background

MOST_LISTED = 50
MOST_STEPS = 100

DESCRIPTION = """A task board shared with the user and other robots. Actions:
create: add a task (title).
plan: add tasks that must be done in order (steps).
ready: list the tasks that can be started.
claim: take a ready task before working on it (task_id, or leave it out for the most urgent).
complete: finish a task (task_id, with the result in note).
block: mark a task as stuck (task_id, with the reason in note).
status: show a task (task_id), or count all tasks by status."""

PARAMETERS = {
    "type": "object",
    "properties": {
        "action": {
            "type": "string",
            "enum": ["create", "plan", "ready", "claim", "complete", "block", "status"],
        },
        "title": {"type": "string"},
        "description": {"type": "string"},
        "priority": {"type": "integer", "minimum": 0, "maximum": 4, "description": "0 is the most urgent"},
        "assignee": {"type": "string", "description": "The robot that a new task is meant for"},
        "steps": {"type": "array", "items": {"type": "string"}, "maxItems": MOST_STEPS},
        "task_id": {"type": "string"},
        "note": {"type": "string"},
    },
    "required": ["action"],
    # A misnamed id must not turn into a claim of some other task.
    "additionalProperties": False,
}
NEEDS = {"create": "title", "plan": "steps", "complete": "task_id", "block": "task_id"}


async def run(use: ToolUse) -> str:
    # Models often fill the fields that they do not need with blanks.
    given = {name: value for name, value in use.arguments.items() if value not in (None, "", [])}
    if error := next(jsonschema.Draft202012Validator(PARAMETERS).iter_errors(given), None):
        raise AiaError(f"Wrong {error.path[0] if error.path else 'arguments'}: {error.message}.")
    action = given["action"]
    if action in NEEDS and NEEDS[action] not in given:
        raise AiaError(f"The action {action} needs `{NEEDS[action]}`.")
    write = action not in ("ready", "status")
    return await in_background(use.session.folder, lambda board: _act(board, use.robot, given), write=write)


def _act(board: Board, robot: str, given: dict[str, Any]) -> str:
    fields = {name: given[name] for name in ("description", "priority", "assignee") if name in given}
    match given:
        case {"action": "create", "title": title}:
            return listing.news("created", board.add(title, **fields))
        case {"action": "plan", "steps": titles}:
            fields.setdefault("description", given.get("title", ""))
            steps = [board.add(title, **fields) for title in titles]
            for before, after in pairwise(steps):
                board.depend(Dependency(before.id, after.id))
            return "\n".join(
                ["Tasks created, each waiting for the one before:", *map(listing.heading, steps)]
            )
        case {"action": "ready"}:
            tasks = board.ready()
            lines = [listing.entry(task) for task in islice(tasks, MOST_LISTED)]
            if more := sum(1 for _ in tasks):
                lines.append(f"...and {more} more.")
            return "\n".join(lines) or "No ready tasks."
        case {"action": "claim"}:
            return "Task claimed: " + listing.details(board, board.claim(robot, given.get("task_id")))
        case {"action": "complete" | "block" as action, "task_id": task_id}:
            if board.get(task_id).status in DONE:
                raise AiaError(f"{task_id} is already closed.")
            status = "closed" if action == "complete" else "blocked"
            return listing.news(status, board.mark(task_id, status, given.get("note", "")))
        case {"action": "status", "task_id": task_id}:
            return listing.details(board, board.get(task_id))
        case _:
            return listing.summary(board.counts())


TASK_BOARD = Tool("task_board", DESCRIPTION, PARAMETERS, run)
