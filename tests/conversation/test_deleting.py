"""What --delete-session does about the copies of a chat's words that other plugins keep."""

import json
from pathlib import Path

from aia import data_dir


def test_its_messages_leave_the_input_history(chat, write):
    write("a.txt", "Notes")
    chat.command("my blood type is rare", "a.txt")
    chat_id = json.loads(chat.command("--list-sessions", "--json").stdout)[0]["id"]
    history = data_dir() / "history"
    history.write_text("my blood\nmy blood type is rare\n/retry my blood type is rare\n/help\n")
    assert str(history) in chat.command("--delete-session", chat_id).stderr
    assert history.read_text() == "my blood\n/help\n"


def test_the_tasks_from_its_time_are_named(chat):
    chat.type("hello")
    chat.type("/task See a doctor")
    chat.type("/name health")
    assert "TrakFlow keeps 1 task" in chat.command("--delete-session", "health").stderr


def test_a_retrys_words_and_a_directives_second_line_leave_the_history(chat):
    chat.type("one", "/retry as a poem", "/verify\nis it rare", "/name health")
    history = data_dir() / "history"
    two_lines = json.dumps({"text": "/verify\nis it rare", "pasted": []})
    history.write_text(f"/retry as a poem\n{two_lines}\n/help\n")
    chat.command("--delete-session", "health")
    assert history.read_text() == "/help\n"


def test_it_marks_no_folder_as_a_project(chat):
    chat.type("hello", "/task See a doctor", "/name health")
    Path(".trak_flow").rmdir()
    assert chat.command("--delete-session", "health").returncode == 0
    assert not Path(".trak_flow").exists()
