"""Tool calls, the questions about them, and the editor's buffers."""

import os
from pathlib import Path

import pytest

from aia import data_dir
from aia.testing import call
from support.workplace import write

EDIT = call("edit", path="a.py", old="two", new="2")


@pytest.fixture
def file(scratch_home):
    write("a.py", "one\ntwo\n")
    return Path("a.py").absolute()


@pytest.fixture
def working(editor, chat):
    """Opens a session under -w, in which the model makes these calls and the user gives these answers."""

    def start(*calls, picks=(), files=False, folder="."):
        chat.model.reply(*calls, "Done.")
        client = editor("-w", files=files)
        client.picks += picks
        client.new(folder)
        return client

    return start


def test_an_allowed_edit_has_its_kind_place_diff_and_result(working, file):
    client = working(["Editing.", EDIT], picks=["yes"])
    assert client.prompt("Go").startswith("Editing.\n\nDone.")
    diff = {"type": "diff", "path": str(file), "oldText": "one\ntwo\n", "newText": "one\n2\n"}
    [question] = client.questions
    assert (question["toolCall"]["title"], question["toolCall"]["content"]) == (
        "Tobor wants to change a.py",
        [diff],
    )
    assert [each["kind"] for each in question["options"]] == ["allow_once", "allow_always", "reject_once"]
    [edit] = client.calls
    assert (edit["kind"], edit["locations"]) == ("edit", [{"path": str(file), "line": 2}])
    assert edit["statuses"] == ["pending", "in_progress", "completed"]
    assert edit["content"][0] == diff and "Changed a.py" in edit["content"][1]["content"]["text"]
    assert file.read_text() == "one\n2\n"


@pytest.mark.parametrize("pick", ["no", "no such option"])
def test_a_declined_call_ends(working, file, pick):
    client = working(EDIT, picks=[pick])
    assert client.prompt("Go") == "Done."
    [edit] = client.calls
    assert edit["statuses"] == ["pending", "failed"]
    assert "the user said no" in edit["content"][0]["content"]["text"]
    assert file.read_text() == "one\ntwo\n"


def test_always_holds_for_one_session(working, chat, file):
    def job(name):
        return [call("write", path=name, content="x"), call("run", command="git --version")]

    client = working(job("b"), job("c"), picks=["always", "always", "no", "no"])
    client.prompt("Go")
    assert len(client.questions) == 2
    assert "$ git --version" in client.questions[1]["toolCall"]["content"][0]["content"]["text"]
    chat.model.reply(job("d"))
    client.new()
    client.prompt("Go")
    assert len(client.questions) == 4 and not Path("d").exists()


def test_always_is_not_offered_where_a_terminal_would_not(working):
    client = working(call("write", path=".gitignore", content="x"), picks=["always"])
    client.prompt("Go")
    assert [each["optionId"] for each in client.questions[0]["options"]] == ["yes", "no"]
    assert not Path(".gitignore").exists()


def test_a_cancel_at_a_question_ends_every_call(working, file):
    client = working([EDIT, call("run", command="touch ran")])
    number = client.begin_prompt("Go")
    client.until(lambda: client.questions)
    client.notify("session/cancel", sessionId=client.session_id)
    assert client.result(number) == {"stopReason": "cancelled"}
    assert [each["status"] for each in client.calls] == ["failed", "failed"]
    assert file.read_text() == "one\ntwo\n"


def test_a_cancel_ends_a_command(working, file):
    os.mkfifo("alive")
    client = working(call("run", command="sleep 100 > alive"), picks=["yes"])
    number = client.begin_prompt("Go")
    client.until(lambda: client.questions)
    with open("alive") as alive:
        client.notify("session/cancel", sessionId=client.session_id)
        assert client.result(number) == {"stopReason": "cancelled"}
        assert alive.read() == ""
    assert client.calls[0]["statuses"] == ["pending", "in_progress", "failed"]


def test_undo_asks_through_the_editor(working, file):
    client = working(EDIT, picks=["yes", "y"], files=True)
    client.prompt("Go")
    assert "+2" in client.prompt("/diff")
    assert "Put back 1 file" in client.prompt("/undo")
    assert client.questions[1]["toolCall"]["title"] == "Put back 1 file?"
    assert [each["status"] for each in client.calls] == ["completed"]
    assert file.read_text() == "one\ntwo\n"


@pytest.mark.parametrize(("start", "end"), [(b"", b"\n"), (b"", b"\r\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_undo_keeps_the_unsaved_text_that_an_edit_built_on(working, file, start, end):
    file.write_bytes(start + b"one\ntwo\n".replace(b"\n", end))
    client = working(EDIT, picks=["yes", "y"], files=True)
    client.buffers[file] = "one\ntwo\nunsaved\n"
    client.prompt("Go")
    assert "+unsaved" not in client.prompt("/diff")
    client.prompt("/undo")
    assert file.read_bytes() == start + b"one\ntwo\nunsaved\n".replace(b"\n", end)


def test_a_cancel_while_the_editor_saves_loses_no_unsaved_text(working, file, monkeypatch):
    def save_and_cancel(path, text):
        path.write_text(text)
        client.buffers.clear()
        client.notify("session/cancel", sessionId=client.session_id)
        client.until(lambda: client.calls[0]["status"] == "failed")

    client = working(EDIT, picks=["yes", "y"], files=True)
    client.buffers[file] = "one\ntwo\nunsaved\n"
    monkeypatch.setattr(client, "_write", save_and_cancel)
    assert client.result(client.begin_prompt("Go")) == {"stopReason": "cancelled"}
    client.prompt("/undo")
    assert file.read_text() == "one\ntwo\nunsaved\n"


def test_undo_leaves_a_file_with_later_unsaved_text(working, file):
    client = working(EDIT, picks=["yes", "y"], files=True)
    client.prompt("Go")
    client.buffers[file] = "one\n2\nlater\n"
    assert "a.py has a later change" in client.prompt("/undo")
    assert file.read_text() == "one\n2\n"


def test_an_edit_reaches_the_disk_and_is_undone_though_the_editor_does_not_save(working, chat, file):
    client = working([EDIT, call("write", path="new.py", content="x")], picks=["always", "y"], files=True)
    client.saves = False
    client.prompt("Go")
    assert (file.read_text(), Path("new.py").read_text()) == ("one\n2\n", "x")
    assert "Put back 2 files" in client.prompt("/undo")
    chat.model.reply(call("read", path="a.py"), "Seen.")
    client.prompt("Look")
    assert "two" in chat.requests[-1].messages[-1].text


def test_a_commands_change_that_unsaved_text_replaces_is_kept(working, chat, file):
    client = working(call("run", command="echo more >> a.py"), EDIT, picks=["yes", "yes"], files=True)
    client.buffers[file] = "one\ntwo\nunsaved\n"
    client.prompt("Go")
    assert "has replaced what was on the disk" in chat.requests[-1].messages[-1].text
    assert "Versions from between commands" in client.prompt("/diff")
    assert [each.read_text() for each in data_dir().rglob("a.py.~*")] == ["one\ntwo\nmore\n"]


def test_unsaved_text_is_read_and_kept(working, chat, file, tmp_path):
    (link := tmp_path / "link").symlink_to(file.parent)
    client = working(call("read", path="a.py"), EDIT, picks=["yes"], files=True, folder=link)
    client.buffers[link / "a.py"] = "one\ntwo\nunsaved\n"
    client.prompt("Go")
    assert "unsaved" in chat.requests[1].messages[-1].text
    assert (client.written, file.read_text()) == ([str(link / "a.py")], "one\n2\nunsaved\n")


@pytest.mark.parametrize(
    ("change", "buffer"), [(EDIT, OSError("Busy")), (call("write", path="new.py", content="x"), "unsaved")]
)
def test_a_buffer_that_is_unknown_is_not_overwritten(working, file, change, buffer):
    client = working(change, picks=["yes"], files=True)
    client.buffers = dict.fromkeys([file, file.with_name("new.py")], buffer)
    client.prompt("Go")
    assert [each["status"] for each in client.calls] == ["failed"]
    assert not client.written and not Path("new.py").exists()
    assert file.read_text() == "one\ntwo\n"


def test_a_new_file_goes_through_the_editor_and_an_old_code_page_does_not(working, file):
    file.write_bytes(b"caf\xe9\ntwo\n")
    client = working([EDIT, call("write", path="src/new.py", content="x")], picks=["always"], files=True)
    client.prompt("Go")
    assert file.read_bytes() == b"caf\xe9\n2\n"
    assert client.written == [str(file.parent / "src/new.py")]
    assert client.calls[1]["content"][0]["oldText"] is None


def test_line_ends_and_the_mark_outlast_an_editor_that_drops_them(working, file):
    file.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    client = working(EDIT, picks=["yes"], files=True)
    client.prompt("Go")
    assert (client.written, file.read_bytes()) == ([str(file)], b"\xef\xbb\xbfone\r\n2\r\n")
