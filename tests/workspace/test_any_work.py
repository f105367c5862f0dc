"""Random commands, edits, saves, kills, undos and redos lose nothing that AIA has not warned of."""

import json
import os
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from aia import data_dir
from aia.testing import call
from support.projects import tree

SETTINGS = {"workspace": True, "tools__approval": "approve", "workspace__copy_mb": 0.02}
NAMES = ["a", "b", "d", "d/e", "d/f/g", "h/i"]
COMMANDS = [
    # It stands for the user's save during a command, which the rest of the turn may overwrite.
    *["echo {text} > {0} && echo {text} {0} >> ../saves"] * 3,
    "echo {text} >> {0}",
    "rm -r {0}",
    "mv {0} {1}",
    "cp -r {0} {1}",
    "gzip -f {0}",
    "chmod 750 {0}",
    "mkdir -p {0}; echo {text} > {0}/new",
    "rm -r {0}; ln -s nowhere/{text} {0}",
]

# A turn in a process of its own, which dies at the given statement of any of its databases.
KILLED_TURN = """
import itertools, json, os, sqlite3, sys
from aia import ToolStarted
from aia.testing import Chat, call

settings, calls, last = json.loads(sys.argv[1])
statements = []

def die():
    os.write(1, chat.screen.encode())
    os.kill(os.getpid(), 9)

def count(statement):
    if "→ " in chat.screen and not statement.lstrip().startswith(("CREATE", "PRAGMA")):
        statements.append(statement)
        if len(statements) == last:
            die()

def connect(*args, real=sqlite3.connect, **options):
    db = real(*args, **options)
    db.set_trace_callback(count)
    return db

sqlite3.connect = connect
chat = Chat()
chat.start(**settings, **{"continue": True})
chat.model.reply([call(name, **arguments) for name, arguments in calls], lambda _: die())
chat.type("killed")
"""


class Work:
    """A chat and its user. With `rough`, the user saves files, and some files cannot be kept."""

    def __init__(self, chat, seed, rough):
        self.chat = chat
        self.random = random.Random(seed)
        self.rough = rough
        self.heard = ""
        self.known = {}  # each content that must be recoverable, with the names that it has had
        self.past = []  # the tree before each turn
        self.future = []
        self.names = NAMES + [".env"] * rough
        for name in ("a", "b", "d/e", "h/i"):
            self.save(name)
        self.start()
        chat.type("hello")

    def start(self, **more):
        async def yes(question):
            return "y"

        self.chat.start(**SETTINGS, **more).screen.ask = yes

    def text(self):
        return f"{self.random.getrandbits(64):x}"

    def save(self, name=None):
        path = Path(name or self.random.choice(self.names))
        if any(each.is_symlink() or each.is_file() for each in path.parents) or path.is_dir():
            return
        if path.is_file():
            self.known.pop(path.read_bytes(), None)  # the user's own doing
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        too_large = self.rough and self.random.random() < 0.2
        path.write_text(self.text() * (2000 if too_large else 1))

    def calls(self):
        calls = []
        for _ in range(self.random.randint(1, 3)):
            names = self.random.sample(self.names, 2)
            if self.random.random() < 0.3:
                calls.append(("read", {"path": names[0]}))
                calls.append(("write", {"path": names[0], "content": self.text()}))
            else:
                command = self.random.choice(COMMANDS).format(*names, text=self.text())
                calls.append(("run", {"command": command}))
        return calls

    def turn(self):
        self.past.append(tree(Path()))
        self.future.clear()
        self.chat.model.reply([call(name, **arguments) for name, arguments in self.calls()], "Done.")
        self.heard += self.chat.type("go on")

    def kill(self):
        before = tree(Path())
        questions = self.questions()
        self.chat.end()
        plan = json.dumps([SETTINGS, self.calls(), self.random.randint(1, 90)])
        killed = subprocess.run([sys.executable, "-c", KILLED_TURN, plan], capture_output=True, text=True)
        assert killed.returncode == -9, killed.stderr
        self.heard += killed.stdout
        self.start(**{"continue": True})
        self.future.clear()
        self.past += [before] * (self.questions() - questions)

    def questions(self):
        return sum(message.is_question for message in self.chat.session.transcript)

    def undo(self):
        if self.past:
            self.future.append(tree(Path()))
            self.chat.type("/undo")
            expected = self.past.pop()
            assert self.rough or tree(Path()) == expected

    def redo(self):
        if self.future:
            self.past.append(tree(Path()))
            self.chat.type("/redo")
            expected = self.future.pop()
            assert self.rough or tree(Path()) == expected

    def check(self):
        now = {str(path): held[0] for path, held in tree(Path()).items() if held}
        for name, content in now.items():
            self.known.setdefault(content, set()).add(name)
        with suppress(FileNotFoundError):
            for text, name in map(str.split, Path("../saves").read_text().splitlines()):
                self.known.setdefault(f"{text}\n".encode(), set()).add(name)
            Path("../saves").unlink()
        warnings = re.findall(r"(?:cannot bring them back:|No copy is kept of) (.*)", self.heard)
        named = set(re.findall(r"[\w./]*\w", " ".join(warnings)))
        recoverable = {*now.values(), *kept_contents()}
        assert not [
            names for content, names in self.known.items() if content not in recoverable and not names & named
        ]


def kept_contents():
    for path in data_dir().glob("changes/*/*/**/*"):
        if path.is_file():
            yield path.read_bytes()
    for path in data_dir().glob("changes/*/journal.db"):
        with closing(sqlite3.connect(path)) as db:
            yield from (data for (data,) in db.execute("SELECT data FROM contents"))


@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_lost_without_a_warning(chat, seed, rough):
    work = Work(chat, seed, rough)
    steps = [work.turn] * 10 + [work.undo] * 6 + [work.redo] * 5 + [work.kill] + [work.save] * 6 * rough
    work.random.shuffle(steps)
    work.check()
    for step in steps + [work.undo] * 11:
        step()
        work.check()


def test_after_a_kill_the_files_go_back_only_on_an_explicit_yes(chat, write):
    write("draft.md", "mine\n")
    chat.type("hello")
    chat.end()
    plan = json.dumps([SETTINGS, [("run", {"command": "rm draft.md; kill -9 $PPID"})], 0])
    assert subprocess.run([sys.executable, "-c", KILLED_TURN, plan]).returncode == -9
    chat.start(**{"continue": True})
    assert "stopped during a command" in chat.screen and "-mine" in chat.type("/diff")
    chat.answer("", "y")
    assert "The files stay as they are" in chat.type("/undo")
    chat.type("/redo", "/undo")
    assert Path("draft.md").read_text() == "mine\n"
    assert not list(data_dir().glob("changes/*/snapshot.db"))


def test_a_command_does_not_outlast_a_kill(chat, scratch_home):
    chat.type("hello")
    chat.end()
    os.mkfifo(held := scratch_home / "held")
    command = f"exec 3> {held}; sleep 0.2; kill -9 $PPID; sleep 20; echo outlasted >&3"
    plan = json.dumps([SETTINGS, [("run", {"command": command})], 0])
    with subprocess.Popen([sys.executable, "-c", KILLED_TURN, plan]) as killed:
        assert held.read_text() == ""
    assert killed.returncode == -9


KILLED_UNDO = """
import os, sys
from aia.testing import Chat

moves = []

def count(event, _):
    if event in ("os.rename", "os.link"):
        moves.append(event)
        if len(moves) == int(sys.argv[1]):
            os.kill(os.getpid(), 9)

chat = Chat()
chat.start(**{"continue": True})
chat.answer("y")
sys.addaudithook(count)
chat.type("/undo")
"""


@pytest.mark.parametrize("move", [3, 5])
def test_an_undo_that_was_killed_can_be_finished_and_redone(chat, write, move):
    write("a", "a")
    write("b", "b")
    before = tree(Path())
    chat.start(workspace=True, tools__approval="approve")
    chat.model.reply(call("run", command="echo 1 | tee a b; head -c 11000000 /dev/zero > big"), "Done.")
    chat.type("go")
    chat.end()
    after = tree(Path())
    assert subprocess.run([sys.executable, "-c", KILLED_UNDO, str(move)]).returncode == -9
    chat.start(**{"continue": True})
    chat.answer("y")
    chat.type("/undo")
    assert tree(Path()) == before
    chat.type("/redo")
    assert tree(Path()) == after
