"""Folders and `@path` as a message's files, and input that cannot fit."""

import pytest

from aia import Line, ProviderError
from support import documents


def last(chat):
    return chat.requests[-1].messages[-1].text


@pytest.fixture
def project(write):
    for name in ("src/a.py", "node_modules/b.py", ".env", "notes.md", "my notes.md"):
        write(name, f"text of {name}\n")
    write(".gitignore", "node_modules\n*.md\n")


def test_a_folder_goes_with_the_message(chat, project):
    chat.command("how does it work?", ".")
    assert last(chat) == "how does it work?\n\nFile: src/a.py\ntext of src/a.py"


def test_the_user_is_told_what_a_folder_leaves_out(chat, project):
    notice = ".: 1 file. Left out: 1 hidden, 3 ignored by Git, 1 with keys."
    assert notice in chat.command("how does it work?", ".").stderr


def test_a_glob_leaves_out_what_git_ignores(chat, project):
    chat.type("/insert **/*.py")
    assert last(chat).endswith("\n\nFile: src/a.py\ntext of src/a.py")


def test_a_prompts_id_beats_a_folder(chat, project, prompt):
    prompt("src", "The prompt.")
    chat.command("src")
    assert last(chat) == "The prompt."


def test_a_folder_with_nothing_to_send_is_an_error(chat, write):
    write("d/.env", "A=1")
    assert "d holds no file to send. Left out: 1 with keys." in chat.command("what is it?", "d").stderr


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("@notes.md is what?", "notes.md"),
        ("is @src/a.py right, or @src/a.py?", "src/a.py"),
        ("see (@notes.md).", "notes.md"),
        ('see @"my notes.md"', "my notes.md"),
        ("see @my\\ notes.md", "my notes.md"),
    ],
)
def test_an_at_path_brings_its_file(chat, project, line, name):
    assert f"Sending {name} (1 line)." in chat.type(line)
    assert last(chat) == f"{line}\n\nFile: {name}\ntext of {name}"


@pytest.mark.parametrize(
    "line",
    [
        Line("see `x @notes.md `", at_keyboard=True),
        Line("see\n~~~\n@notes.md\n~~~", at_keyboard=True),
        Line("mail me@notes.md", at_keyboard=True),
        Line("see @src and @missing.md", at_keyboard=True),
        Line("see @notes.md", pasted=((4, 13),), at_keyboard=True),
        Line("see @notes.md", "script"),
    ],
)
def test_anywhere_else_the_word_stays_text(chat, project, line):
    chat.type(line)
    assert last(chat) == line.text


def test_the_user_is_told_when_the_word_for_a_file_stays_text(chat, write):
    write("plan.md", "Otters")
    assert "plan.md is not sent" in chat.type("hello", "/retry and see @plan.md")
    assert "plan.md is not sent" in chat.command("explain @plan.md").stderr


@pytest.mark.parametrize(("name", "content"), [("plan.md", b"Otters"), ("d/a.pdf", documents.pdf("Otters"))])
def test_a_file_that_was_brought_is_never_said_to_be_unsent(chat, write, name, content):
    write(name, content)
    assert "not sent" not in chat.type(f"explain @{name}", "/retry", "thanks", "/undo", "/retry briefly")


def test_a_robots_name_wins(crew, write):
    write("zen", "a file")
    crew.type("@zen hello")
    assert [(request.robot, request.messages[-1].text) for request in crew.requests] == [("Zen", "hello")]


def test_a_file_can_follow_a_robots_name(crew, project):
    crew.type("@zen @notes.md what is it?")
    assert [request.robot for request in crew.requests] == ["Zen"]
    assert "text of notes.md" in last(crew)


@pytest.mark.parametrize(("answers", "is_sent"), [(["y"], True), ([""], False), ([], False)])
def test_a_key_file_asks(chat, project, answers, is_sent):
    chat.answer(*answers)
    chat.type("see @.env")
    assert ("text of .env" in last(chat)) == is_sent


def test_a_file_does_not_outlast_its_failed_message(chat, project):
    chat.model.reply(ProviderError("down"))
    chat.type("see @notes.md", "something else")
    assert last(chat) == "something else"


@pytest.mark.parametrize("unit", ["some words of prose ", "f(x[1], y);\n", "重试的次数"])
def test_input_that_cannot_fit_is_refused_before_the_request(chat, write, unit):
    write("big.txt", unit * (1_400_000 // len(unit.encode())))
    result = chat.command("-m", "gpt-4o-mini", "sum up", "big.txt")
    assert "1.40 MB" in result.stderr
    assert "--docs" in result.stderr
    assert not chat.requests


def test_long_input_that_may_fit_is_sent(chat, write):
    write("big.txt", ("word" + " " * 60) * 20_000)
    assert chat.command("-m", "gpt-4o-mini", "sum up", "big.txt").returncode == 0
