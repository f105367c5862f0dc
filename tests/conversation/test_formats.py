"""Files of every format open whole, whatever happens while one is converted."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from aia import Source, Usage, data_dir
from support.command import AIA
from support.common import texts

KILLED_AT = """
import os, sqlite3, sys
from aia_plugins.conversation.saved_chats import database

def connect(*args, real=sqlite3.connect, **options):
    db = real(*args, **options)
    db.execute("PRAGMA cache_size = 1")  # so that half of the work has reached the disk
    db.set_trace_callback(lambda statement: sys.argv[1] in statement and os.kill(os.getpid(), 9))
    return db

sqlite3.connect = connect
database.connect()
"""


def install(format):
    data_dir().mkdir(parents=True)
    return shutil.copy(Path(__file__).with_name(f"format_{format}.db"), data_dir() / "chats.db")


def layout():
    with closing(sqlite3.connect(data_dir() / "chats.db")) as db:
        names = db.execute("SELECT type, name FROM sqlite_master ORDER BY name").fetchall()
        return [(name, db.execute(f"PRAGMA {kind}_info({name})").fetchall()) for kind, name in names]


def test_a_converted_file_has_the_layout_of_a_new_one(chat):
    chat.command("a first question")
    new = layout()
    shutil.rmtree(data_dir())
    install(1)
    chat.command("--list-sessions")
    assert layout() == new


def test_the_requests_of_format_1_are_in_the_usage(chat):
    with closing(sqlite3.connect(install(1))) as db:
        [(count, tokens)] = db.execute(
            "SELECT count(*), sum(json_extract(details, '$.usage.input')) FROM requests"
        )
    total = json.loads(chat.command("--usage", "--json").stdout)["total"]
    assert (total["requests"], total["input_tokens"], total["unpriced_requests"]) == (count, tokens, 0)


@pytest.mark.parametrize("statement", ["INSERT INTO requests", "COMMIT"])
def test_a_conversion_that_is_killed_loses_nothing(chat, statement):
    install(1)
    whole = chat.command("--show", "--json").stdout, chat.command("--usage").stdout
    shutil.rmtree(data_dir())
    install(1)
    assert subprocess.run([sys.executable, "-c", KILLED_AT, statement]).returncode == -9
    assert (chat.command("--show", "--json").stdout, chat.command("--usage").stdout) == whole


def test_twenty_processes_convert_a_file_once(chat):
    install(1)
    runs = [
        subprocess.Popen([AIA, "--usage", "--json"], stdout=subprocess.PIPE, text=True) for _ in range(20)
    ]
    assert {run.communicate()[0] for run in runs} == {chat.command("--usage", "--json").stdout}


def test_the_second_format_still_opens(chat):
    install(2)
    session = chat.start(None, resume="Lighthouse")
    [summary] = session.transcript
    question, answer = summary.replaces
    assert (question.text, question.mode, question.time > 0) == ("How tall is it?", "twice", True)
    assert [(draft.text, draft.requests[0].usage) for draft in question.drafts] == [("Tall.", Usage(90, 8))]
    assert (answer.sources, answer.echo) == ((Source("https://example.com/a", "A page"),), {"id": "abc"})
    assert session.ledger[1].cost == 0.25
    assert texts(chat.start(None, resume="lighthouse:1").transcript)[2] == "A detour."


def test_the_third_format_still_opens(chat):
    """It was saved in the middle of a call, in a turn that went on from a stopped one."""
    install(3)
    session = chat.start(None, resume="Book")
    question, _, page, steering, _, _, summary, going_on, _, finished, call, lost = session.transcript
    assert (question.text, page.pinned) == ("Read the book.", "Use tabs.")
    assert (steering.text, steering.aside) == ("Skip the index.", "steering")
    assert (summary.aside, summary.keeps, going_on.resumes) == ("summary", 1, True)
    assert finished.text.startswith("page 3 ") and call.tool_calls[0].arguments == '{"number": 4}'
    assert "may have run" in lost.text and session.unfinished
    assert session.ledger[1].usage == Usage(800, 10, 64)
