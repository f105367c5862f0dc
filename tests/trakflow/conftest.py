import json
import sqlite3
from contextlib import closing, contextmanager

import pytest
from click.testing import CliRunner

from aia_plugins.trakflow.cli import main

# The format as the Ruby `tf` leaves it, written apart from the plugin's own schema.
TABLES = """
CREATE TABLE tasks (id varchar(255) NOT NULL PRIMARY KEY, title varchar(255) NOT NULL, description Text,
    status varchar(255) DEFAULT ('open'), priority integer DEFAULT (2), type varchar(255) DEFAULT ('task'),
    assignee varchar(255), parent_id varchar(255), created_at timestamp, updated_at timestamp,
    closed_at timestamp, content_hash varchar(255), plan boolean DEFAULT (0), source_plan_id varchar(255),
    ephemeral boolean DEFAULT (0), notes Text);
CREATE TABLE dependencies (id varchar(255) NOT NULL PRIMARY KEY, source_id varchar(255) NOT NULL,
    target_id varchar(255) NOT NULL, type varchar(255) DEFAULT ('blocks'), created_at timestamp);
CREATE TABLE labels (id varchar(255) NOT NULL PRIMARY KEY, task_id varchar(255) NOT NULL,
    name varchar(255) NOT NULL, created_at timestamp, UNIQUE (task_id, name));
CREATE TABLE comments (id varchar(255) NOT NULL PRIMARY KEY, task_id varchar(255) NOT NULL,
    author varchar(255), body Text NOT NULL, created_at timestamp, updated_at timestamp);
CREATE TABLE blocked_tasks (task_id varchar(255) NOT NULL PRIMARY KEY);
"""


class Database:
    """The file as another program sees it."""

    def __init__(self, path):
        self.path = path

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.path, isolation_level=None, timeout=30)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(sql, values)]

    def rows(self, table="tasks"):
        return self.query(f"SELECT * FROM {table} ORDER BY rowid")

    def task(self, task_id):
        (row,) = self.query("SELECT * FROM tasks WHERE id = ?", task_id)
        return row

    def cached_as_blocked(self):
        return {row["task_id"] for row in self.rows("blocked_tasks")}

    def insert(self, table, **row):
        self.query(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values()
        )

    @contextmanager
    def locked(self):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as db:
            db.execute("BEGIN EXCLUSIVE")
            yield


@pytest.fixture
def database(scratch_home):
    """The default database, which is not there yet."""
    return Database(scratch_home / ".config/trak_flow/tf.db")


@pytest.fixture
def ruby_board(database):
    """A board with every kind of row. Ready, in order: tf-0b09, tf-f4ee, tf-e91c, tf-0a01, tf-01d0."""
    database.path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(database.path)) as db:
        db.executescript(TABLES)
    tasks = {
        "tf-01d0": {"title": "Older, same priority"},
        "tf-0a01": {"title": "A run of the plan", "source_plan_id": "tf-91a0"},
        "tf-0a01.1": {"title": "Step of the run", "parent_id": "tf-0a01"},
        "tf-e91c": {"title": "Epic", "type": "epic", "priority": 1},
        "tf-e91c.1": {"title": "Child of the epic", "parent_id": "tf-e91c"},
        "tf-d09e": {"title": "Done", "status": "closed", "notes": "[Closed] Shipped"},
        "tf-f4ee": {"title": "Freed by a closed task", "priority": 1},
        "tf-3a17": {"title": "Waits", "priority": 0},
        "tf-0b09": {"title": "Bug", "type": "bug", "priority": 0, "assignee": "Zen"},
        "tf-b057": {"title": "Busy", "status": "in_progress", "assignee": "Jade"},
        "tf-570c": {"title": "Stuck", "status": "blocked"},
        "tf-1a7e": {"title": "Later", "status": "deferred"},
        "tf-9199": {"title": "Pinned", "status": "pinned"},
        "tf-dead": {"title": "Deleted", "status": "tombstone"},
        "tf-91a0": {"title": "Plan", "plan": 1},
        "tf-91a0.1": {"title": "Step of the plan", "parent_id": "tf-91a0"},
        "tf-5407": {"title": "A short-lived run", "source_plan_id": "tf-91a0", "ephemeral": 1},
    }
    for second, (task_id, row) in enumerate(tasks.items()):
        time = f"2026-05-04 03:02:{second:02}.000001"
        database.insert(
            "tasks", id=task_id, created_at=time, updated_at=time, content_hash=f"{second:016x}", **row
        )
    edges = [(row["parent_id"], child, "parent-child") for child, row in tasks.items() if "parent_id" in row]
    edges += [("tf-d09e", "tf-f4ee", "blocks"), ("tf-f4ee", "tf-3a17", "blocks")]
    edges += [("tf-dead", "tf-01d0", "blocks"), ("tf-b057", "tf-0b09", "related")]
    for number, (source, target, kind) in enumerate(edges):
        database.insert("dependencies", id=f"edge-{number}", source_id=source, target_id=target, type=kind)
    for blocked in ("tf-0a01.1", "tf-e91c.1", "tf-3a17", "tf-91a0.1"):
        database.insert("blocked_tasks", task_id=blocked)
    database.insert("labels", id="label-0", task_id="tf-0b09", name="urgent")
    return database


class Command:
    """`aia-tf`, run in this process."""

    def run(self, *args):
        return CliRunner().invoke(main, args, catch_exceptions=False)

    def __call__(self, *args):
        result = self.run(*args)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *args):
        return json.loads(self(*args, "--json"))

    def ids(self, *args):
        return [task["id"] for task in self.json(*args)]

    def error(self, *args):
        result = self.run(*args)
        assert result.exit_code != 0
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def tf(database):
    return Command()
