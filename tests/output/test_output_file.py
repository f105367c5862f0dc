import subprocess
from pathlib import Path

import pytest

from support.command import AIA
from support.standin import Reply

ONE, TWO = "You: one\n\nAI: OK\n\n", "You: two\n\nAI: OK\n\n"


def script(chat, lines, *flags):
    return chat.command("--script", "-", *flags, input=lines)


def test_a_continued_chat_adds_to_its_log(chat):
    script(chat, "one", "-o", "log.md")
    script(chat, "two", "-o", "log.md", "--continue")
    assert Path("log.md").read_text() == ONE + TWO


def test_a_continued_chat_that_has_no_log_writes_all_of_itself(chat):
    script(chat, "one\n/compact")
    script(chat, "two", "-o", "log.md", "--continue")
    assert Path("log.md").read_text() == ONE + TWO


def test_a_one_shot_run_that_continues_a_chat_adds_to_its_log(chat):
    script(chat, "one", "-o", "log.md")
    chat.command("--continue", "-o", "log.md", input="two")
    assert Path("log.md").read_text() == ONE + TWO


@pytest.mark.parametrize(
    ("flags", "text"),
    [((), "long\n\nshort\n"), (("--append",), "long\n\nshort\n"), (("--no-append",), "short\n")],
)
def test_a_continued_answer_follows_the_earlier_one_unless_told_to_replace_it(chat, flags, text):
    chat.model.reply("long", "short")
    chat.command("write it", "-o", "essay.md")
    chat.command("--continue", "make it short", "-o", "essay.md", *flags)
    assert Path("essay.md").read_text() == text


def test_a_continued_answer_replaces_a_file_that_is_not_of_its_chat(chat):
    Path("essay.md").write_text("something else\n")
    chat.command("write it")
    chat.command("--continue", "make it short", "-o", "essay.md")
    assert Path("essay.md").read_text() == "OK\n"


def test_corrected_code_takes_the_place_of_its_earlier_version(chat):
    chat.model.reply("```python\nx = 1\n```", "```python\nx = 2\n```")
    chat.command("write it", "--extract", "-o", "x.py")
    chat.command("--continue", "fix it", "--extract", "-o", "x.py")
    assert Path("x.py").read_text() == "x = 2\n"


def test_the_flag_alone_writes_to_a_default_name(chat):
    chat.command("say it", "-o")
    assert Path("temp.md").read_text() == "OK\n"


def test_a_hyphen_is_standard_output(chat):
    assert chat.command("say it", "-o", "-").stdout == "OK\n"
    assert not Path("-").exists()


def test_the_file_is_whole_when_the_reader_of_the_output_leaves(server):
    text = "a line of the answer\n" * 20_000
    server.default = Reply(text, chunk=20_000)
    line = f"'{AIA}' -o full.md 'say it' </dev/null | head -1"
    result = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("a line of the answer\n", "")
    assert Path("full.md").read_text() == text
