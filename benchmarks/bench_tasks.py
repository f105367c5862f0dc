"""How the task board scales from 10,000 tasks to 100,000."""

import random
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from . import Bench, Program

SIZES = (100_000, 10_000)

# Start-up would hide how the work itself grows, so this also times the command from the inside.
TIMED = """
import sys, time
from aia_plugins.trakflow.cli import main
started = time.process_time()
main(sys.argv[1:], standalone_mode=False)
print(time.process_time() - started)
"""


def board_of(bench: Bench, size: int) -> Program:
    """Three tasks in five are open, and every second one waits for an earlier task or is its child."""
    home = bench.folder()
    python = Program(Path(sys.executable), home, {"TF_DATABASE__PATH": str(home / "tf.db")})
    python.run("-c", TIMED, "list", expect="No tasks")
    dice = random.Random(size)
    ids = [f"tf-{number:08x}" for number in dice.sample(range(1 << 32), size)]
    statuses = dice.choices(["open", "in_progress", "closed"], [3, 1, 1], k=size)
    tasks = [
        (task_id, f"Task {task_id}", status, dice.randrange(5), f"2026-01-01 00:00:{dice.random() * 59:09f}")
        for task_id, status in zip(ids, statuses, strict=True)
    ]
    edges = [
        (str(later), ids[dice.randrange(later)], ids[later], dice.choice(["blocks", "parent-child"]))
        for later in range(1, size, 2)
    ]
    with closing(sqlite3.connect(home / "tf.db")) as db, db:
        db.executemany(
            "INSERT INTO tasks (id, title, status, priority, updated_at) VALUES (?,?,?,?,?)", tasks
        )
        db.executemany("INSERT INTO dependencies (id, source_id, target_id, type) VALUES (?,?,?,?)", edges)
    return python


def timed(board: Program, *args: str, expect: str) -> tuple[float, float]:
    """Seconds for the whole command, and CPU seconds once it has started."""
    return board.run("-c", TIMED, *args, expect=expect).wall, float(board.output.split()[-1])


def bench_board(bench: Bench) -> None:
    boards = [board_of(bench, size) for size in SIZES]
    for work, args, expect, goal in [
        ("Ready tasks out of 100,000", ["ready"], "Ready tasks", 12),
        ("Adding a task to 100,000", ["create", "One more"], "Task created", 1.2),
    ]:
        large, small = bench.medians(*(partial(timed, board, *args, expect=expect) for board in boards))
        bench.ratio(work, large[0], small[0], of="10,000", goal=goal)
        bench.ratio(f"{work}, CPU after start-up", large[1], small[1], of="10,000", goal=goal)
