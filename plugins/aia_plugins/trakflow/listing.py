"""Tasks as text, worded the same for the chat, the command line and a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from .board import Board
from .task import Dependency, Task


def heading(task: Task) -> str:
    return f"[{task.id}] {hanging(task.title)}"


def entry(task: Task) -> str:
    facts = ["plan" if task.plan else task.status, f"P{task.priority}", task.assignee]
    return f"{heading(task)} ({hanging(', '.join(filter(None, facts)))})"


def entries(tasks: Iterable[Task], if_none: str = "No tasks.") -> str:
    return "\n".join(map(entry, tasks)) or if_none


def news(verb: str, task: Task) -> str:
    return f"Task {verb}: {heading(task)}"


def ready_list(tasks: Iterable[Task]) -> str:
    lines = [f"  - {heading(task)} ({task.status})" for task in tasks]
    return "\n".join([f"Ready tasks ({len(lines)}):", *lines]) if lines else "No ready tasks."


def summary(counts: Mapping[str, int]) -> str:
    return "\n".join(f"{status}: {number}" for status, number in counts.items())


def arrow(edge: Dependency) -> str:
    return f"{edge.source_id} -> {edge.target_id} ({edge.type})"


def details(board: Board, task: Task) -> str:
    facts = {
        "Status": task.status,
        "Priority": f"P{task.priority}",
        "Type": "plan" if task.plan else f"{task.type}, short-lived" if task.ephemeral else task.type,
        "Assignee": task.assignee,
        "Parent": task.parent_id,
        "Run of": task.source_plan_id,
        "Labels": ", ".join(board.labels(task.id)),
        "Created": task.created_at and f"{task.created_at!s:.19} UTC",
        "Updated": task.updated_at and f"{task.updated_at!s:.19} UTC",
        "Closed": task.closed_at and f"{task.closed_at!s:.19} UTC",
        "Dependencies": "\n".join(map(arrow, board.dependencies(task.id))),
        "Description": task.description,
        "Notes": task.notes,
    }
    lines = (f"{name + ':':14}{hanging(value, ' ' * 14)}" for name, value in facts.items() if value)
    return "\n".join([heading(task), *lines])


def tree(board: Board, task: Task, indent: str = "") -> Iterator[str]:
    """The lines for all that is under a task."""
    children = board.children(task.id)
    for child in children:
        branch, below = ("└── ", "    ") if child is children[-1] else ("├── ", "│   ")
        yield indent + branch + hanging(entry(child), indent + below)
        yield from tree(board, child, indent + below)


def hanging(text: str, indent: str = "      ") -> str:
    """Indent the later lines of a text, so that none can pass for another entry."""
    return text.replace("\n", "\n" + indent)
