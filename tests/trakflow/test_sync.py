"""Sharing tasks through `.trak_flow/tasks.jsonl`, between machines and between projects."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

EXPORT = Path(".trak_flow/tasks.jsonl")
TASK = {
    "id": "tf-0a01",
    "title": "Paint",
    "status": "open",
    "updated_at": "2026-05-04T03:02:01+02:00",
    "content_hash": "0123456789abcdef",
}
LABEL = {"id": "label-1", "task_id": "tf-0a01", "name": "garden"}


def line(kind, data):
    return json.dumps({"type": kind, "data": data}) + "\n"


def exported(kind="task"):
    entries = [json.loads(each) for each in EXPORT.read_text().split("\n") if each.startswith("{")]
    return [entry["data"] for entry in entries if entry["type"] == kind]


@pytest.fixture
def go(scratch_home, monkeypatch):
    """Moves to a folder beside the others. A text becomes its export."""

    def go(name, text=None):
        folder = scratch_home / name
        (folder / ".trak_flow").mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        if text is not None:
            EXPORT.write_bytes(text.encode())

    go("a", "# Shared\n" + line("task", TASK) + line("label", LABEL))
    return go


@pytest.fixture
def machine(scratch_home, monkeypatch):
    return lambda name: monkeypatch.setenv("TF_DATABASE__PATH", str(scratch_home / f"{name}.db"))


def test_a_fresh_clone_has_its_tasks(go, tf):
    before = EXPORT.read_bytes()
    assert tf.ids("list", "-l", "garden") == ["tf-0a01"]
    assert EXPORT.read_bytes() == before


def test_an_edit_goes_into_the_file_with_a_new_hash(go, tf, database):
    tf("close", "tf-0a01", "-r", "Green")
    [task] = exported()
    assert (task["status"], task["notes"]) == ("closed", "[Closed] Green")
    assert TASK["content_hash"] != task["content_hash"] == database.task("tf-0a01")["content_hash"]


def test_what_aia_does_not_know_stays(go, tf):
    others = '# Shared\r\n\r\n{"type": "comment", "data": {"body": "a\u2028b"}}\r\n'
    go("b", others + line("task", TASK | {"colour": "green"}))
    tf("close", "tf-0a01")
    assert EXPORT.read_bytes().startswith(others.encode())
    assert exported()[0]["colour"] == "green"


def test_only_this_projects_new_tasks_are_added(go, tf):
    go("b", "")
    elsewhere = tf.json("create", "Private")["id"]
    go("a")
    tf("close", elsewhere)
    tf("dep", "add", elsewhere, "tf-0a01")
    tf("create", "Sand", "--parent", "tf-0a01", "-l", "wood")
    assert [task["title"] for task in exported()] == ["Paint", "Sand"]
    assert [edge["target_id"] for edge in exported("dependency")] == ["tf-0a01.1"]
    assert [label["name"] for label in exported("label")] == ["garden", "wood"]


def test_records_of_aias_own_work_are_not_exported(go, chat, database):
    chat.type("/spawn poet", "write a haiku")
    chat.end()
    assert len(database.rows()) == 2
    assert len(exported()) == 1


def test_another_projects_old_line_undoes_nothing(go, tf):
    old = EXPORT.read_text()
    tf("close", "tf-0a01")
    tf("label", "remove", "tf-0a01", "garden")
    go("b", old)
    assert tf.json("show", "tf-0a01")["labels"] == []
    assert (exported()[0]["status"], exported("label")) == ("closed", [])


def test_a_removal_reaches_another_machine(go, machine, tf):
    machine("one")
    blocker = tf.json("create", "Sand")["id"]
    tf("dep", "add", blocker, "tf-0a01")
    machine("two")
    assert tf.ids("ready") == [blocker]
    machine("one")
    tf("dep", "remove", blocker, "tf-0a01")
    tf("label", "remove", "tf-0a01", "garden")
    machine("two")
    assert set(tf.ids("ready")) == {blocker, "tf-0a01"}
    assert tf.json("show", "tf-0a01")["labels"] == []
    tf("label", "add", "tf-0a01", "garden")
    machine("one")
    assert tf.json("show", "tf-0a01")["labels"] == ["garden"]


def test_a_later_return_to_an_earlier_state_is_taken_in(go, tf):
    tf("close", "tf-0a01")
    go("a", line("task", TASK | {"updated_at": "2999-05-05T00:00:00Z"}))
    assert tf.ids("ready") == ["tf-0a01"]


def test_an_edit_outside_the_project_keeps_the_hash_until_it_reaches_the_file(go, tf, database):
    tf("list")
    go("elsewhere")
    tf("close", "tf-0a01")
    assert database.task("tf-0a01")["content_hash"] == TASK["content_hash"]
    go("a")
    tf("list")
    assert exported()[0]["status"] == "closed" and exported()[0]["content_hash"] != TASK["content_hash"]


def test_a_note_that_no_file_has_outlasts_another_machines_edit(go, tf):
    tf("list")
    go("elsewhere")
    tf("update", "tf-0a01", "-n", "Mine")
    go("a", line("task", TASK | {"content_hash": "f" * 16, "notes": "Theirs"}))
    tf("list")
    assert exported()[0]["notes"] == "Theirs\nMine"


def test_an_edit_by_an_earlier_release_is_shared(go, tf, database):
    tf("list")
    database.query("UPDATE tasks SET status = 'closed', updated_at = '2026-06-01 00:00:00.000000'")
    tf("list")
    assert exported()[0]["status"] == "closed"


def test_an_edit_by_hand_is_taken_in(go, tf):
    tf("list")
    go("a", line("task", TASK | {"title": "Stain"}))
    assert tf.json("show", "tf-0a01")["title"] == "Stain"


@pytest.mark.parametrize(
    ("text", "problem"),
    [("<<<<<<< HEAD\n", "conflict"), ('{"type": \n', "not JSON"), (line("task", {"id": "x"}), "no title")],
)
def test_a_broken_line_is_named(go, tf, text, problem):
    go("b", "# Shared\n" + text)
    error = tf.error("create", "New")
    assert "line 2" in error and problem in error


def test_machines_that_take_turns_lose_no_note(go, tf, machine):
    @given(
        st.lists(
            st.tuples(st.sampled_from("xy"), st.sampled_from(["close", "reopen"])), min_size=1, max_size=4
        )
    )
    @settings(suppress_health_check=list(HealthCheck), max_examples=15)
    def check(turns):
        task_id = tf.json("create", "New")["id"]
        for number, (name, verb) in enumerate(turns):
            machine(name)
            tf(verb, task_id, "-r", str(number))
        for name in "xy":
            machine(name)
            task = tf.json("show", task_id)
            assert len(task["notes"].splitlines()) == len(turns)
            assert (task["status"] == "closed") == (verb == "close")

    check()
