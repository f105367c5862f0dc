"""Real processes, killed and crowded, on one file of saved chats."""

import os
import random
import re
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from aia import data_dir
from support.command import AIA
from support.standin import Reply

QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}


def test_kill_9_at_50_random_moments_loses_no_question_or_finished_turn(server, chat):
    chance = random.Random(9)
    asking = threading.Event()

    def answer(request):
        if request.prompt.endswith(f"turn {run % 3}"):  # so some turns finish, however slow the machine
            asking.set()
        return f"answer to {request.prompt}"

    server.default = answer
    saved = []
    for run in range(50):
        Path("script").write_text("".join(f"run {run} turn {turn}\n/cp\n" for turn in range(200)))
        asking.clear()
        with subprocess.Popen([AIA, "--script", "script", *["--continue"] * bool(saved)], **QUIET) as process:
            assert asking.wait(60)
            time.sleep(chance.uniform(0, 0.04))
            process.kill()
        assert process.returncode == -signal.SIGKILL
        # A turn is surely finished once a later request holds it.
        *finished, asked = re.findall(r"(?:answer to )?run \d+ turn \d+", str(server.requests[-1].turns))
        assert finished[: len(saved)] == saved
        transcript = chat.start(None, **{"continue": True}).transcript
        saved = [message.text for message in transcript if message.text]
        assert saved[: len(finished) + 1] == [*finished, asked]
        for question, answer in pairwise(transcript):
            if question.is_question:
                assert answer.text == f"answer to {question.text}" or answer.error
    assert len(saved) > 2
    with closing(sqlite3.connect(data_dir() / "chats.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_closed_terminal_keeps_even_the_answer_that_was_on_its_way(server, terminal, chat):
    server.script("first", Reply("half of it", end="stall"))
    window = terminal("--chat")
    window.enter("one")
    window.send("two\r")
    window.until("half of it")
    os.kill(window.child.pid, signal.SIGHUP)
    window.finish()
    session = chat.start(None, **{"continue": True})
    assert [message.text for message in session.transcript] == ["one", "first", "two", "half of it"]


def test_twenty_processes_at_once_lose_nothing(server, aia):
    together = threading.Barrier(20, timeout=150)

    def answer(request):
        together.wait()  # so that all make the file, and then write to it, at the same moment
        return "OK"

    server.default = answer
    for number in range(20):
        Path(f"script{number}").write_text(f"first of {number}\nsecond of {number}\nthird of {number}\n")
    processes = [subprocess.Popen([AIA, "--script", f"script{number}"], **QUIET) for number in range(20)]
    for process in processes:
        assert process.communicate()[1].decode().startswith("To continue it")
    lines = [
        row.rpartition("  ")[2]
        for row in aia("--list-sessions", "third", "second", "first").stdout.splitlines()
    ]
    assert sorted(lines) == sorted(f"third of {number}" for number in range(20))
