"""The index looks after itself."""

import json
import os
import random
import stat
import subprocess
import time
from pathlib import Path

import pytest

from aia import cache_dir
from support.command import AIA

LOGGING_READER = """
import os, time
from pathlib import Path
from aia import Reader, hookimpl

def read(session, data, name):
    with open("read.log", "a") as log:
        print(name, file=log)
    if name.endswith("b.slow") and "DIE" in os.environ:
        time.sleep(0.6)
    if name.endswith("c.slow") and "DIE" in os.environ:
        os.kill(os.getpid(), int(os.environ["DIE"]))
        time.sleep(30)
    return data.decode()

@hookimpl
def aia_readers():
    return [Reader((".slow",), read)]
"""


def index_files():
    return [path for path in (cache_dir() / "search").rglob("*") if path.is_file()]


def test_any_changes_to_the_files_are_followed(found, write):
    dice = random.Random(4)
    files = {}
    Path("notes").mkdir()
    for step in range(30):
        name, other = (f"notes/{letter}.md" for letter in dice.sample("abcd", 2))
        change = dice.choice(["write", "move", "delete"]) if name in files else "write"
        if change == "write":
            files[name] = f"otter {step:02}"
            os.utime(write(name, files[name]), (1, 1))  # the same size and date, as after `cp -p`
        elif change == "move":
            os.replace(name, other)
            files[other] = files.pop(name)
        else:
            os.remove(name)
            del files[name]
        assert {hit["path"]: hit["text"] for hit in found("otter")} == files


def test_a_file_that_git_comes_to_ignore_is_dropped(found, write):
    write("notes/a.md", "otter")
    assert found("otter")
    write("notes/.gitignore", "a.md")
    assert not found("otter")


def test_the_index_is_private(found, write):
    write("notes/a.md", "otter")
    found("otter")
    assert [stat.S_IMODE(path.stat().st_mode) for path in index_files()] == [0o600]


def test_nothing_is_written_among_the_files(found, write):
    write("notes/a.md", "otter")
    found("otter")
    assert sorted(map(str, Path().rglob("*"))) == ["notes", "notes/a.md"]


@pytest.mark.parametrize("words", [["--forget-index", "./notes/"], ["--docs", "notes", "--forget-index"]])
def test_an_index_can_be_forgotten_once_its_folder_is_gone(chat, found, write, words):
    write("notes/a.md", "otter")
    found("otter")
    os.rename("notes", "elsewhere")
    assert "Deleted the index" in chat.command(*words).stdout
    assert not index_files()


def test_a_damaged_index_is_rebuilt(found, write):
    write("notes/a.md", "otter")
    found("otter")
    index_files()[0].write_bytes(b"junk" * 999)
    assert found("otter")


def test_a_cache_that_cannot_be_written_is_named(chat, write, scratch_home):
    write("notes/a.md", "otter")
    write(cache_dir() / "search", "a file in the way")
    assert "Cannot keep the search index" in chat.command("--docs", "notes", "--search", "otter").stderr


@pytest.mark.parametrize("signal", ["2", "9"])
def test_indexing_goes_on_after_an_interruption(aia, chat, write, signal):
    chat.drop_in("slow", LOGGING_READER)
    for name in "abcd":
        write(f"notes/{name}.slow", f"otter {name}")
    time.sleep(0.03)  # a file that is any fresher is read again
    assert aia("--docs", "notes", "--search", "otter", env={"DIE": signal}).returncode != 0
    Path("read.log").unlink()
    assert chat.command("--docs", "notes", "--search", "otter", "--json").stdout.count("\n") == 4
    assert Path("read.log").read_text().split() == ["notes/c.slow", "notes/d.slow"]


def test_several_processes_can_build_one_index(write):
    for number in range(300):
        write(f"notes/{number}.md", f"otter{number} filler")
    command = [AIA, "--docs", "notes", "--search", "otter7", "--json"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert [json.loads(each.communicate()[0])["path"] for each in processes] == ["notes/7.md"] * 4


def test_a_guard_holds_for_what_was_indexed_before_it(chat, found, write):
    write("notes/a.md", "otter")
    time.sleep(0.03)
    assert found("otter")
    chat.drop_in(
        "strict",
        """
        from aia import Guard, Refused, hookimpl

        def refuse(session, path):
            raise Refused("Not that one.")

        @hookimpl
        def aia_guards():
            return [Guard(before_read=refuse)]
        """,
    )
    assert not found("otter")
