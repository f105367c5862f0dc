"""What --delete-session does about the copies of a chat's words that other plugins keep."""

import json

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
