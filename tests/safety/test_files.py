"""Nothing precious is overwritten, and a broken surrounding gives no traceback."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from aia import AiaError, Line, config_dir, data_dir
from aia_plugins.chat.history import file as history
from support.command import AIA


def test_a_history_file_that_the_user_names_loses_no_line(scratch_home):
    notes, text = Path("notes.md"), b"caf\xe9\r\n\n" + b"line\n" * 60 + b"no newline"
    notes.write_bytes(text)
    history.append(notes, Line("typed"))
    assert notes.read_bytes() == text + b"\ntyped\n"
    assert [line.text for line in history.load(notes)] == ["line"] * 48 + ["no newline", "typed"]


def test_twenty_writers_share_the_history_and_lose_no_entry(scratch_home):
    path, entries = data_dir() / "history", [f"entry {n}" for n in range(40)]
    for n in range(history.ENTRIES):
        history.append(path, Line(f"old {n}"))
    with ThreadPoolExecutor(20) as writers:  # each opens and locks the file for itself, as a process does
        list(writers.map(lambda text: history.append(path, Line(text)), entries))
    rows = path.read_text().splitlines()
    assert rows[:10] == [f"old {n}" for n in range(40, 50)] and sorted(rows[10:]) == sorted(entries)


def test_a_full_disk_costs_neither_the_answer_nor_the_old_output(server):
    Path("out.md").write_text("mine")
    line = 'ulimit -f 0; "$0" "say hi" -o out.md --log-to log'
    result = subprocess.run(["sh", "-c", line, AIA], input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout, Path("out.md").read_text()) == (1, "OK\n", "mine")
    assert result.stderr.count("Cannot") == result.stderr.count("\n") == 3


def test_a_dump_replaces_no_file_unasked(aia):
    Path("notes.md").write_text("mine")
    result = aia("--dump", "notes.md")
    assert result.returncode == 1 and "notes.md exists" in result.stderr
    assert Path("notes.md").read_text() == "mine"


def test_front_matter_cannot_make_an_input_the_output(aia, server, scratch_home):
    (scratch_home / ".prompts").mkdir()
    (scratch_home / ".prompts/tidy.md").write_text("---\nconfig: {output.file: notes.md}\n---\nTidy this.")
    Path("notes.md").write_text("mine")
    result = aia("tidy", "notes.md")
    assert (result.returncode, result.stdout, Path("notes.md").read_text()) == (1, "OK\n", "mine")
    assert "cannot be both" in result.stderr


def test_a_file_read_earlier_in_a_chat_cannot_become_the_output(chat):
    Path("notes.md").write_text("mine")
    assert "cannot be both" in chat.type("/insert notes.md", "/config output.file notes.md", "hello")
    assert Path("notes.md").read_text() == "mine"


def test_the_config_file_cannot_be_the_output(chat):
    config_dir().mkdir(parents=True)
    (config_dir() / "aia.yml").write_text("llm: {top_p: 1}")
    with pytest.raises(AiaError, match="cannot be both"):
        chat.start(output__file=config_dir() / "aia.yml")


def test_a_section_that_is_given_twice_is_named(chat):
    config_dir().mkdir(parents=True)
    (config_dir() / "aia.yml").write_text("flags:\n  save: false\nflags:\n  thinking: true\n")
    with pytest.raises(AiaError, match=r"line 3: .*'flags' is given twice"):
        chat.start()


@pytest.mark.parametrize("line", ["temperature:0.5", "temperature:\xa00.5"])
def test_a_section_whose_line_lacks_its_space_is_explained(chat, line):
    config_dir().mkdir(parents=True)
    (config_dir() / "aia.yml").write_text(f"llm:\n  {line}\n", encoding="utf-8")
    chat.start()
    assert "'llm' is a section" in chat.screen


def test_bytes_that_are_not_text_in_a_flag_are_not_sent(chat):
    chat.start(system_prompt=os.fsdecode(b"caf\xe9 talk"))
    assert "'caf? talk' is not UTF-8" in chat.type("hello") and not chat.requests


@pytest.mark.parametrize(
    ("line", "status", "stdout", "named"),
    [
        ('"$0" "say hi" 2>&-', 0, "OK\n", ""),
        ('"$0" -c "~no-such-user/x"', 1, "", "Cannot read the config file"),
        ('HOME=/dev/null "$0" "say hi"', 0, "OK\n", "Cannot save the chat"),
        ('"$0" --help >/dev/full', 1, "", "No space left"),
    ],
)
def test_broken_surroundings_give_one_line_at_most(server, line, status, stdout, named):
    if "/dev/full" in line and not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    result = subprocess.run(["sh", "-c", line, AIA], input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (status, stdout)
    assert named in result.stderr and result.stderr.count("\n") == bool(named)


def test_python_m_finds_no_plugin_or_library_in_the_current_directory(server):
    Path("trap-1.dist-info").mkdir()
    Path("trap-1.dist-info/entry_points.txt").write_text("[aia]\ntrap = trap\n")
    for name in ("trap.py", "httpx2.py"):
        Path(name).write_text("raise SystemExit('ran')")
    result = subprocess.run([sys.executable, "-m", "aia", "say hi"], input="", capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("OK\n", "")
