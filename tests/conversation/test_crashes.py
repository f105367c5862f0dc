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


def test_kill_9_at_random_moments_loses_no_question_or_finished_turn(server, chat):
    chance = random.Random(9)
    asking = threading.Event()

    def answer(request):
        if request.prompt.endswith(f"turn {run % 3}"):  # so some turns finish, however slow the machine
            asking.set()
        return f"answer to {request.prompt.splitlines()[-1]}"  # a question that a kill left stands before it

    server.default = answer
    saved = []
    for run in range(20):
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
        said = process.communicate()[1].decode().splitlines()
        # Twenty starts at once may be slow enough for a notice.
        assert [line[:14] for line in said if "still loading" not in line] == ["To continue it"]
    lines = [
        row.rpartition("  ")[2]
        for row in aia("--list-sessions", "third", "second", "first").stdout.splitlines()
    ]
    assert sorted(lines) == sorted(f"third of {number}" for number in range(20))


PAYING = '''
def pay(number: int) -> str:
    """Pays."""
    with open("paid", "a") as file:
        file.write(f"{number} ")
    return f"paid {number}"
'''


def test_kills_at_random_moments_of_a_long_job_lose_no_round_and_repeat_no_change(server, chat):
    chance = random.Random(24)
    working = threading.Event()
    Path("tools.py").write_text(PAYING)
    Path("paid").touch()

    def next_payment(request):
        working.set()
        return Reply(tool_calls=[("pay", {"number": sum(role == "tool" for role, _ in request.turns)})])

    server.default = next_payment
    flags = ["--tools", "tools.py", "--tool-approval", "approve"]
    for run in range(12):
        working.clear()
        with subprocess.Popen([AIA, *flags, "--continue" if run else "pay them all"], **QUIET) as process:
            assert working.wait(60)
            time.sleep(chance.uniform(0, 0.06))
            process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        transcript = chat.start(None, **{"continue": True}).transcript
        results = [message.text for message in transcript if message.role == "tool"]
        sent = [text for role, text in server.requests[-1].turns if role == "tool"]
        paid = Path("paid").read_text().split()
        assert transcript[0].text == "pay them all" and results[: len(sent)] == sent
        assert len(set(paid)) == len(paid)
        assert all(re.search(f"paid {number}|may have", results[int(number)]) for number in paid)
    assert paid
