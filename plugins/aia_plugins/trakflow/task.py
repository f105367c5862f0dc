"""TrakFlow's rows, and the values that its `tf` command accepts in them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from aia import AiaError

STATUSES = ("open", "in_progress", "blocked", "deferred", "closed", "tombstone", "pinned")
DONE = ("closed", "tombstone")
TYPES = ("task", "bug", "feature", "epic", "chore")
PRIORITIES = (0, 1, 2, 3, 4)
DEPENDENCY_TYPES = ("blocks", "parent-child", "related", "discovered-from")
BLOCKING = ("blocks", "parent-child")

TITLE_WIDTH = 120
"""For a title that is cut from a longer text."""

_CHOICES = {"status": STATUSES, "type": TYPES, "priority": PRIORITIES}


class Task(NamedTuple):
    """A row of `tasks`, less `content_hash`, which `sync` looks after."""

    id: str
    title: str
    description: str | None = ""
    status: str = "open"
    priority: int = 2
    type: str = "task"
    assignee: str | None = None
    parent_id: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    closed_at: str | None = None
    plan: bool = False
    source_plan_id: str | None = None
    ephemeral: bool = False
    notes: str | None = ""


class Dependency(NamedTuple):
    """The source comes first: it blocks the target, or is its parent."""

    source_id: str
    target_id: str
    type: str = "blocks"


def check(fields: Mapping[str, object]) -> None:
    """Refuse a value that `tf` would fail on."""
    for name, value in fields.items():
        if name in _CHOICES and value not in _CHOICES[name]:
            raise AiaError(f"The {name} must be one of {', '.join(map(str, _CHOICES[name]))}, not {value!r}.")
        if isinstance(value, str) and value != storable(value):
            raise AiaError(f"Cannot store the {name}: it holds a NUL or bytes that are not UTF-8.")
        if name == "title" and not str(value).strip():
            raise AiaError("A task needs a title.")


def storable(text: str) -> str:
    """The text with a question mark for each NUL and lone surrogate."""
    return text.encode(errors="replace").decode().replace("\0", "?")
