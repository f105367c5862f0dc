"""Reading and changing tasks inside one transaction, by the rules that keep the Ruby `tf` working."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any
from uuid import uuid4

from aia import AiaError

from .task import BLOCKING, DONE, STATUSES, Dependency, Task, check

# A unary plus keeps SQLite off an index. Without statistics it would pick one that matches most rows.
_LISTED = "NOT t.plan AND NOT t.ephemeral AND t.status != 'tombstone'"
_URGENT_FIRST = "+t.priority, t.updated_at DESC"

# Whether an unfinished task blocks `t` or one of its ancestors. The first test spares most rows the walk.
_HELD = f"""(
    EXISTS (SELECT 1 FROM dependencies WHERE target_id = t.id)
    AND EXISTS (
        WITH RECURSIVE family(id) AS (
            SELECT t.id
            UNION
            SELECT parent.id FROM family
            CROSS JOIN dependencies d ON d.target_id = family.id AND +d.type = 'parent-child'
            CROSS JOIN tasks parent ON parent.id = d.source_id
        )
        SELECT 1 FROM family
        CROSS JOIN dependencies d ON d.target_id = family.id AND +d.type IN {BLOCKING}
        CROSS JOIN tasks source ON source.id = d.source_id AND source.status NOT IN {DONE}
    )
)"""
_READY = f"t.status = 'open' AND {_LISTED} AND NOT {_HELD}"

_REACHES = f"""
    WITH RECURSIVE later(id) AS (
        SELECT ?
        UNION
        SELECT d.target_id FROM later
        CROSS JOIN dependencies d ON d.source_id = later.id AND +d.type IN {BLOCKING}
    )
    SELECT 1 FROM later WHERE id = ?
"""


class Board:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.added: list[str] = []
        self.edited: set[str] = set()
        self.linked: set[str] = set()
        """The tasks that have got a label, or become the target of a dependency."""
        self.removed: set[str] = set()
        """The ids of dependencies and labels."""
        self._db = db
        self._touched: set[str] = set()
        self._affects_others = False

    # Reading

    def get(self, task_id: str) -> Task:
        if found := self._first("t.id = ?", task_id):
            return found
        raise AiaError(f"No task has the id {task_id!r}. `aia-tf list` shows the ids.")

    def ready(self) -> Iterator[Task]:
        return self._select(_READY)

    def find(self, *labels: str, **equal: object) -> Iterator[Task]:
        """The listed tasks that have all these labels and column values."""
        tests = [_LISTED, *(f"t.{column} = ?" for column in equal)]
        tests += ["t.id IN (SELECT task_id FROM labels WHERE name = ?)"] * len(labels)
        return self._select(" AND ".join(tests), *equal.values(), *labels)

    def created_between(self, start: float, end: float) -> list[str]:
        """The ids of those tasks. The times are in seconds since 1970."""
        query = "SELECT id FROM tasks WHERE created_at BETWEEN ? AND ? ORDER BY created_at"
        return [task_id for (task_id,) in self._db.execute(query, (_stamp(start), _stamp(end)))]

    def counts(self) -> dict[str, int]:
        rows = self._db.execute(f"SELECT status, count(*) FROM tasks t WHERE {_LISTED} GROUP BY +status")
        return dict.fromkeys(STATUSES, 0) | dict(rows)

    def plans(self) -> Iterator[Task]:
        """Plans and their runs, the newest first."""
        where = "(t.plan = 1 OR t.source_plan_id > '') AND t.status != 'tombstone'"
        return self._select(where, order="t.created_at DESC")

    def plan_titled(self, title: str) -> Task | None:
        return self._first("t.plan = 1 AND t.title = ?", title)

    def children(self, task_id: str) -> list[Task]:
        """In the order that they were added."""
        where = "t.parent_id = ? AND t.status != 'tombstone'"
        return list(self._select(where, task_id, order="length(t.id), t.id"))

    def dependencies(self, task_id: str) -> list[Dependency]:
        query = "SELECT source_id, target_id, type FROM dependencies WHERE source_id = ? OR target_id = ?"
        return [Dependency(*row) for row in self._db.execute(f"{query} ORDER BY rowid", (task_id, task_id))]

    def labels(self, task_id: str | None = None) -> list[str]:
        """A task's labels, or all that are in use."""
        query = "SELECT DISTINCT name FROM labels WHERE :id IS NULL OR task_id = :id ORDER BY name"
        return [name for (name,) in self._db.execute(query, {"id": task_id})]

    # Changing tasks

    def add(self, title: str, *, parent_id: str | None = None, **fields: Any) -> Task:
        check({"title": title, **fields})
        if parent_id is not None:
            fields["ephemeral"] = bool(self.get(parent_id).ephemeral)
        if fields.get("plan") and fields.get("ephemeral"):
            raise AiaError("A plan cannot be part of a short-lived task.")
        task_id = next(new for new in self._ids(parent_id) if not self._first("t.id = ?", new))
        now = _now()
        task = Task(task_id, title, parent_id=parent_id, created_at=now, updated_at=now, **fields)
        self._insert("tasks", **task._asdict())
        if parent_id is not None:
            self._link(Dependency(parent_id, task_id, "parent-child"))
        self._touched.add(task_id)
        self.added.append(task_id)
        return task

    def update(self, task_id: str, *, note: str = "", **changes: Any) -> Task:
        """Change the given columns and no others. A note goes after those that are there."""
        check({"note": note, **changes})
        old = self.get(task_id)
        status = changes.get("status", old.status)
        changes["updated_at"] = _now()
        if status != old.status:
            if old.plan:
                raise AiaError(f"{task_id} is a plan, and a plan stays open. Change its steps instead.")
            changes["closed_at"] = changes["updated_at"] if status == "closed" else None
            self._touched.add(task_id)
            self._affects_others |= (status in DONE) != (old.status in DONE)
        if note:
            changes["notes"] = f"{old.notes}\n{note}" if old.notes else note
        columns = ", ".join(f"{column} = ?" for column in changes)
        self._db.execute(f"UPDATE tasks SET {columns} WHERE id = ?", (*changes.values(), task_id))
        self.edited.add(task_id)
        return old._replace(**changes)

    def mark(self, task_id: str, status: str, reason: str = "", **changes: Any) -> Task:
        """Set a task's status, noting the reason as `tf` does."""
        label = "Reopened" if status == "open" else status.capitalize()
        return self.update(task_id, status=status, note=reason and f"[{label}] {reason}", **changes)

    def claim(self, who: str, task_id: str | None = None) -> Task:
        """Start a ready task: the one named, or else the most urgent that is not meant for someone else."""
        if task_id is None:
            free = "coalesce(t.assignee, '') COLLATE NOCASE IN ('', ?)"
            found = self._first(f"{free} AND {_READY}", who)
        else:
            found = self._first(f"t.id = ? AND {_READY}", task_id)
        if not found:
            raise AiaError("No task is ready to claim." if task_id is None else self._why_not_ready(task_id))
        return self.update(found.id, status="in_progress", assignee=who)

    # Changing dependencies and labels

    def depend(self, edge: Dependency) -> None:
        source = self.get(edge.source_id)
        target = self.get(edge.target_id)
        if source == target:
            raise AiaError(f"{source.id} cannot depend on itself.")
        if edge.type in BLOCKING and self._db.execute(_REACHES, (target.id, source.id)).fetchone():
            raise AiaError(f"That would make a cycle: {source.id} already waits for {target.id}.")
        if edge not in self.dependencies(target.id):
            self._link(edge)
            self._affects_others = True

    def undepend(self, edge: Dependency) -> None:
        if not self._remove("dependencies WHERE source_id = ? AND target_id = ? AND +type = ?", *edge):
            raise AiaError(f"There is no {edge.type} dependency from {edge.source_id} to {edge.target_id}.")
        self._affects_others = True

    def label(self, task_id: str, name: str) -> None:
        check({"label": name})
        if name.split() != [name]:
            raise AiaError(f"A label is one word without spaces, such as area:kitchen, not {name!r}.")
        if name not in self.labels(self.get(task_id).id):
            self._insert("labels", id=str(uuid4()), task_id=task_id, name=name, created_at=_now())
            self.linked.add(task_id)

    def unlabel(self, task_id: str, name: str) -> None:
        if not self._remove("labels WHERE task_id = ? AND name = ?", self.get(task_id).id, name):
            raise AiaError(f"{task_id} has no label {name!r}.")

    def changed_elsewhere(self) -> None:
        """Rows have come in from the project's export."""
        self._affects_others = True

    def refresh_cache(self) -> None:
        """Bring `blocked_tasks` up to date. `tf` reads it; nothing here does, as `tf` lets it go stale."""
        fill = f"INSERT INTO blocked_tasks SELECT id FROM tasks t WHERE +t.status = 'open' AND {_HELD}"
        if self._affects_others:
            self._db.execute("DELETE FROM blocked_tasks")
            self._db.execute(fill)
            return
        # Adding or claiming a task moves only its own entry, so it costs the same on a board of any size.
        for task_id in self._touched:
            self._db.execute("DELETE FROM blocked_tasks WHERE task_id = ?", (task_id,))
            self._db.execute(f"{fill} AND t.id = ?", (task_id,))

    def _select(self, where: str, *values: object, order: str = _URGENT_FIRST) -> Iterator[Task]:
        """Row by row, so that a long list is never all in memory as tasks."""
        query = f"SELECT {', '.join(Task._fields)} FROM tasks t WHERE {where} ORDER BY {order}"
        return map(Task._make, self._db.execute(query, values))

    def _first(self, where: str, *values: object) -> Task | None:
        return next(self._select(where, *values, order=f"{_URGENT_FIRST} LIMIT 1"), None)

    def _insert(self, table: str, **row: object) -> None:
        slots = ", ".join(f":{column}" for column in row)
        self._db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({slots})", row)

    def _link(self, edge: Dependency) -> None:
        self._insert("dependencies", id=str(uuid4()), created_at=_now(), **edge._asdict())
        self.linked.add(edge.target_id)

    def _remove(self, rows: str, *values: str) -> bool:
        """Whether there was any."""
        self.removed.update(row_id for (row_id,) in self._db.execute(f"SELECT id FROM {rows}", values))
        return bool(self._db.execute(f"DELETE FROM {rows}", values).rowcount)

    def _ids(self, parent_id: str | None) -> Iterator[str]:
        if parent_id is None:
            return (f"tf-{os.urandom(4).hex()}" for _ in count())
        (siblings,) = self._db.execute(
            "SELECT count(*) FROM tasks WHERE parent_id = ?", (parent_id,)
        ).fetchone()
        return (f"{parent_id}.{number}" for number in count(siblings + 1))

    def _why_not_ready(self, task_id: str) -> str:
        task = self.get(task_id)
        if task.status == "in_progress":
            reason = f"{task.assignee or 'someone'} is already working on it"
        elif task.status != "open":
            reason = f"its status is {task.status}"
        elif task.plan or task.ephemeral:
            reason = "it is a plan, or part of a short-lived one"
        else:
            reason = "it waits for another task"
        return f"Cannot claim {task_id}: {reason}."


def _now() -> str:
    return _stamp(time.time())


def _stamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S.%f}"
