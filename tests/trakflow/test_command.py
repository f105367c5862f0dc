import json
import re
import subprocess
from pathlib import Path

import pytest

from support.command import BIN

AIA_TF = str(BIN / "aia-tf")

ODD_TITLES = [
    'Robert\'); DROP TABLE tasks;-- "quoted" %s ? :id \\',
    "[/red] <b>bold</b> **stars** {{ x }} $(ls)",
    "two\nlines\r\nand\ta tab ",
    "Réviser 日本語 עברית हिन्दी 👩‍👩‍👧",
    "\x1b[2J\x1b]0;owned\x07\x9b31m",
    "007",
    "x" * 5000,
]


def test_the_installed_command_makes_the_database_and_the_project_folder(database, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    created = subprocess.check_output([AIA_TF, "create", "Café 日本"], encoding="utf-8")
    assert re.fullmatch(r"Task created: \[tf-[0-9a-f]{8}\] Café 日本\n", created)
    assert json.loads(subprocess.check_output([AIA_TF, "--json", "ready"]))[0]["title"] == "Café 日本"
    assert database.path.stat().st_mode & 0o777 == 0o600
    assert Path(".trak_flow").is_dir()


def test_ready_orders_by_priority_then_newest_update_and_ignores_a_stale_cache(ruby_board, tf):
    ruby_board.query("DELETE FROM blocked_tasks")
    ruby_board.insert("blocked_tasks", task_id="tf-f4ee")
    assert tf.ids("ready") == ["tf-0b09", "tf-f4ee", "tf-e91c", "tf-0a01", "tf-01d0"]


def test_lists_leave_out_plans_short_lived_tasks_and_tombstones(ruby_board, tf):
    assert {row["id"] for row in ruby_board.rows()} - set(tf.ids("list")) == {"tf-91a0", "tf-5407", "tf-dead"}
    assert tf("list", "-s", "tombstone") == "No tasks.\n"


def test_list_filters_combine(ruby_board, tf):
    assert tf.ids("list", "-p", "0") == ["tf-0b09", "tf-3a17"]
    assert (
        tf("list", "-p", "0", "-l", "urgent", "-t", "bug", "-a", "Zen") == "[tf-0b09] Bug (open, P0, Zen)\n"
    )
    assert tf.ids("list", "-l", "urgent", "-l", "other") == []


def test_reading_changes_nothing(ruby_board, tf):
    before = ruby_board.path.read_bytes()
    for command in (
        "list",
        "ready",
        "summary",
        "show tf-e91c",
        "plan list",
        "plan show tf-91a0",
        "label list",
    ):
        tf(*command.split())
    assert ruby_board.path.read_bytes() == before
    assert not Path(".trak_flow").exists()


def test_a_task_from_creation_to_deletion(database, tf):
    task_id = tf.json("create", "Fix it", "-d", "How", "-p", "0", "-t", "bug", "-a", "me", "-l", "a:b")["id"]
    tf("update", task_id, "--title", "Mend it", "-a", "", "-n", "Tried glue")
    closed = tf.json("close", task_id, "-r", "Nails")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}", closed["closed_at"])
    assert tf("reopen", task_id, "-r", "Loose") == f"Task reopened: [{task_id}] Mend it\n"
    expected = {
        "description": "How",
        "status": "open",
        "priority": 0,
        "type": "bug",
        "assignee": None,
        "closed_at": None,
        "labels": ["a:b"],
        "notes": "Tried glue\n[Closed] Nails\n[Reopened] Loose",
    }
    assert tf.json("show", task_id).items() >= expected.items()
    assert re.search(r"Labels: +a:b\n.*Notes: +Tried glue\n +\[Closed\] Nails", tf("show", task_id), re.S)
    tf("update", task_id, "-s", "tombstone")
    assert tf.ids("list") == []
    assert database.task(task_id)["status"] == "tombstone"


def test_an_edit_keeps_the_hash_every_other_row_and_the_export(ruby_board, tf):
    export = Path(".trak_flow/tasks.jsonl")
    export.parent.mkdir()
    export.write_text("# TrakFlow\n")
    before = ruby_board.rows()
    tf("close", "tf-f4ee", "-r", "Why")
    for old, new in zip(before, ruby_board.rows(), strict=True):
        changed = {column for column in old if old[column] != new[column]}
        assert changed == (
            {"status", "updated_at", "closed_at", "notes"} if old["id"] == "tf-f4ee" else set()
        )
    assert ruby_board.cached_as_blocked() == {"tf-0a01.1", "tf-e91c.1", "tf-91a0.1"}
    assert ruby_board.rows("comments") == []
    assert export.read_text() == "# TrakFlow\n"


def test_dependencies_and_labels_come_and_go(ruby_board, tf):
    for _ in range(2):
        tf("dep", "add", "tf-b057", "tf-01d0")
        tf("label", "add", "tf-01d0", "área:1")
    assert tf("dep", "list", "tf-01d0") == "tf-dead -> tf-01d0 (blocks)\ntf-b057 -> tf-01d0 (blocks)\n"
    assert "tf-01d0" not in tf.ids("ready")
    assert tf.json("label", "list") == ["urgent", "área:1"]
    tf("dep", "remove", "tf-b057", "tf-01d0")
    assert tf.json("label", "remove", "tf-01d0", "área:1") == []
    assert "tf-01d0" in tf.ids("ready")


def test_a_plan_is_shown_as_a_tree(tf):
    root = tf.json("create", "Release", "--plan")["id"]
    for title, parent in [("Build", root), ("Ship", root), ("Two\nlines", f"{root}.1")]:
        tf("create", title, "--parent", parent)
    tf("close", f"{root}.2")
    assert tf("plan", "show", root).replace(root, "ID").splitlines() == [
        "[ID] Release (plan, P2)",
        "├── [ID.1] Build (open, P2)",
        "│   └── [ID.1.1] Two",
        "│             lines (open, P2)",
        "└── [ID.2] Ship (closed, P2)",
    ]
    assert tf.json("plan", "show", root)["steps"][0]["steps"][0]["title"] == "Two\nlines"
    assert tf.ids("plan", "list") == [root]


def test_children_are_numbered_in_order_and_inherit_a_short_life(ruby_board, tf):
    for _ in range(11):
        tf("create", "Step", "--parent", "tf-5407")
    steps = tf.json("plan", "show", "tf-5407")["steps"]
    assert [(step["id"], step["ephemeral"]) for step in steps] == [
        (f"tf-5407.{n}", True) for n in range(1, 12)
    ]


def test_claim_passes_over_a_task_that_is_meant_for_someone_else(ruby_board, tf):
    assert tf.json("claim", "-a", "Spark")["id"] == "tf-f4ee"
    assert tf.json("claim", "-a", "zen")["id"] == "tf-0b09"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["create", " \n"], "needs a title"),
        (["create", "caf\udce9"], "not UTF-8"),
        (["create", "a\0b"], "NUL"),
        (["create", "x", "-l", "two words"], "without spaces"),
        (["create", "x", "-p", "5"], "0<=x<=4"),
        (["create", "x", "--parent", "tf-none"], "No task has the id 'tf-none'"),
        (["show", "caf\udce9"], "not UTF-8"),
        (["update", "tf-01d0"], "something to change"),
        (["update", "tf-01d0", "-s", "completed"], "'closed'"),
        (["close", "tf-91a0"], "a plan stays open"),
        (["claim", "tf-b057"], "Jade is already working on it"),
        (["claim", "tf-3a17"], "waits for another task"),
        (["claim", "tf-91a0"], "it is a plan"),
        (["dep", "add", "tf-3a17", "tf-d09e"], "cycle"),
        (["dep", "add", "tf-e91c.1", "tf-e91c"], "cycle"),
        (["dep", "add", "tf-01d0", "tf-01d0"], "itself"),
        (["dep", "remove", "tf-3a17", "tf-f4ee"], "no blocks dependency"),
        (["label", "remove", "tf-01d0", "urgent"], "has no label"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(ruby_board, tf, args, cause):
    before = ruby_board.path.read_bytes()
    assert cause in tf.error(*args)
    assert ruby_board.path.read_bytes() == before


@pytest.mark.parametrize("title", ODD_TITLES, ids=range(len(ODD_TITLES)))
def test_a_title_comes_back_as_it_went_in_and_never_controls_the_terminal(database, tf, title):
    task_id = tf.json("create", title)["id"]
    assert tf.json("show", task_id)["title"] == database.task(task_id)["title"] == title
    for shown in (tf("list"), tf("ready"), tf("show", task_id), tf("plan", "show", task_id)):
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", shown)
        assert all(word in shown for word in re.findall(r"[^\x00-\x20\x7f-\x9f]+", title))
