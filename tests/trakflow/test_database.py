import multiprocessing
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import AiaError
from aia_plugins.trakflow import tracker
from aia_plugins.trakflow.board import Board
from aia_plugins.trakflow.task import DEPENDENCY_TYPES, STATUSES, Dependency


def other_programs_database(_):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE tasks (name, due)")
        return db.serialize()


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"x", lambda _: b"not a database\n" * 99, lambda data: data[:5000], other_programs_database],
    ids=["one byte", "text", "cut short", "another program's"],
)
def test_a_damaged_database_is_named_and_never_replaced(ruby_board, tf, damage):
    damaged = damage(ruby_board.path.read_bytes())
    ruby_board.path.write_bytes(damaged)
    for command in (["ready"], ["create", "New"]):
        assert f"{ruby_board.path} is damaged" in tf.error(*command)
    assert ruby_board.path.read_bytes() == damaged
    assert list(ruby_board.path.parent.iterdir()) == [ruby_board.path]


def test_a_lock_that_stays_is_named(ruby_board, tf, monkeypatch):
    monkeypatch.setattr(tracker, "PATIENCE", 0)
    with ruby_board.locked():
        assert "locked" in tf.error("create", "New")
        assert "locked" in tf.error("ready")


def test_a_database_in_wal_mode_works_and_stays_so(ruby_board, tf):
    ruby_board.query("PRAGMA journal_mode = WAL")
    assert tf.json("create", "New")["id"] in tf.ids("ready")
    assert ruby_board.query("PRAGMA journal_mode") == [{"journal_mode": "wal"}]


def test_the_variable_names_another_database(database, tf, monkeypatch):
    monkeypatch.setenv("TF_DATABASE__PATH", "~/mes tâches?/a#b.db")
    assert [tf.json("create", "New")["id"]] == tf.ids("list")
    assert (Path.home() / "mes tâches?/a#b.db").exists()
    assert not database.path.exists()


def test_a_project_folder_above_is_used(tf, monkeypatch):
    Path(".trak_flow").mkdir()
    Path("src/deep").mkdir(parents=True)
    monkeypatch.chdir("src/deep")
    tf("create", "New")
    assert list(Path().iterdir()) == []


def test_twenty_processes_lose_no_task_and_claim_none_twice(database, tf):
    fork = multiprocessing.get_context("fork")
    together, claims = fork.Barrier(20), fork.SimpleQueue()

    def work(name):
        together.wait()  # The database does not exist yet, so they race to make it too.
        for number in range(4):
            tf("create", f"{name} {number}")
            claims.put((tf.json("claim", "-a", name)["id"], name))

    workers = [fork.Process(target=work, args=[f"worker-{number}"]) for number in range(20)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 20
    rows = database.rows()
    assert len({row["title"] for row in rows}) == len(rows) == 80
    assert sorted(claims.get() for _ in range(80)) == sorted((row["id"], row["assignee"]) for row in rows)


def blocked_by_the_format(task_id, statuses, edges):
    return any(
        statuses[source] not in ("closed", "tombstone")
        or (kind == "parent-child" and blocked_by_the_format(source, statuses, edges))
        for source, target, kind in edges
        if target == task_id and kind in ("blocks", "parent-child")
    )


some_task = st.integers(0, 7)
changes = st.one_of(
    st.tuples(st.just("child"), some_task),
    st.tuples(st.just("status"), some_task, st.sampled_from(["closed", "closed", "open", *STATUSES])),
    st.tuples(
        st.sampled_from(["link", "link", "unlink"]), some_task, some_task, st.sampled_from(DEPENDENCY_TYPES)
    ),
)


@given(st.lists(changes, min_size=15, max_size=30))
def test_readiness_and_the_cache_follow_the_format_after_any_changes(history):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(Path(tracker.__file__).with_name("schema.sql").read_text())
        ids = [Board(db).add("Task").id for _ in range(3)]
        for action, which, *rest in history:
            board, task_id = Board(db), ids[which % len(ids)]
            if action == "child":
                ids.append(board.add("Child", parent_id=task_id).id)
            elif action == "status":
                board.update(task_id, status=rest[0])
            else:
                with suppress(AiaError):
                    change = board.depend if action == "link" else board.undepend
                    change(Dependency(task_id, ids[rest[0] % len(ids)], rest[1]))
            board.refresh_cache()

            statuses = dict(db.execute("SELECT id, status FROM tasks"))
            edges = db.execute("SELECT source_id, target_id, type FROM dependencies").fetchall()
            still_open = {task for task, status in statuses.items() if status == "open"}
            blocked = {task for task in still_open if blocked_by_the_format(task, statuses, edges)}
            assert {task for (task,) in db.execute("SELECT task_id FROM blocked_tasks")} == blocked
            assert {task.id for task in board.ready()} == still_open - blocked


def test_a_closed_parent_that_is_itself_blocked_still_blocks_its_children(ruby_board, tf):
    tf("close", "tf-e91c")
    assert "tf-e91c.1" in tf.ids("ready")
    tf("dep", "add", "tf-b057", "tf-e91c")
    assert "tf-e91c.1" not in tf.ids("ready")
    assert "tf-e91c.1" in ruby_board.cached_as_blocked()
