import os
from pathlib import Path

import pytest

from aia import ProviderError, data_dir
from aia.testing import call
from support.projects import BUGGY, FIXED, tree

FIX = call("edit", path="calc.py", old="a - b", new="a + b")
NOTHING = "from aia import hookimpl\n\n@hookimpl\ndef aia_tools():\n    return []\n"


def one_shot(chat, *calls, flags=()):
    chat.model.reply(list(calls), "Done.")
    chat.command("-w", "--tool-approval", "approve", *flags, "fix it")


def test_a_continued_chat_shows_its_changes(chat, repository):
    one_shot(chat, FIX)
    chat.start(**{"continue": True})
    assert "+    return a + b" in chat.type("/diff")


def test_a_continued_chat_undoes_one_turn_at_a_time(chat, repository):
    trees = [tree(repository)]
    one_shot(chat, FIX)
    trees.append(tree(repository))
    one_shot(
        chat,
        call("edit", path="calc.py", old="add", new="plus"),
        call("write", path="a/b", content=""),
        flags=["--continue"],
    )
    while trees:
        chat.start(**{"continue": True})
        chat.answer("y")
        chat.type("/undo")
        assert tree(repository) == trees.pop()


def test_a_continued_chat_has_no_workspace_unasked_and_says_so(chat, repository):
    one_shot(chat, FIX)
    assert "add -w" in chat.command("--continue", "go on").stderr
    assert not chat.requests[-1].tools


def test_no_change_is_saved_for_a_chat_that_is_not(chat, repository):
    one_shot(chat, FIX, flags=["--no-save"])
    assert not (data_dir() / "changes").exists()


def test_changes_are_erased_with_the_last_chat_that_has_them(chat, trusting, use):
    use(FIX)
    chat.type("/name original", "/fork copy")
    use(call("write", path="new.txt", content="later"))
    chat.end()
    left = []
    for name in ("copy", "original"):
        chat.command("--delete-session", name)
        left.append(len(list((data_dir() / "changes").iterdir())))
    assert left == [1, 0]


def test_old_records_go(chat, repository, write):
    old = write(data_dir() / "changes/1.json", "[]")
    os.utime(old, (0, 0))
    one_shot(chat, FIX)
    assert not old.exists()


def test_a_retry_can_make_the_same_edit(chat, trusting, use):
    use(FIX)
    chat.answer("y")
    chat.model.reply(FIX, "Done.")
    assert "Put back 1 file." in chat.type("/retry")
    assert Path("calc.py").read_text() == FIXED


def test_a_retry_that_fails_keeps_the_old_answers_changes(chat, trusting, use):
    use(FIX)
    chat.answer("y", "y")
    chat.model.reply(ProviderError("Down."))
    assert "Put back 1 file." in chat.type("/retry")
    assert Path("calc.py").read_text() == FIXED
    chat.type("/undo")
    assert Path("calc.py").read_text() == BUGGY


def test_an_edit_can_be_undone_though_its_turn_broke_off(chat, trusting):
    chat.model.reply(FIX, ProviderError("Down."))
    chat.answer("y")
    chat.type("fix it", "/undo")
    assert Path("calc.py").read_text() == BUGGY


@pytest.mark.parametrize("line", ["/compact", "/model other-model"])
def test_undo_reaches_past_a_summary_and_a_reload(chat, trusting, use, line):
    use(FIX)
    chat.type(line)
    chat.drop_in("nothing", NOTHING)
    chat.type("/undo")
    assert Path("calc.py").read_text() == FIXED
    chat.answer("y")
    chat.type("/undo")
    assert Path("calc.py").read_text() == BUGGY


def test_a_checkpoint_on_a_summary_keeps_the_changes_before_it(chat, trusting, use):
    use(FIX)
    chat.type("/compact", "/checkpoint here")
    use(call("write", path="a", content=""))
    chat.type("/compact")
    chat.answer("y")
    chat.type("/restore here")
    assert Path("calc.py").read_text() == FIXED and not Path("a").exists()


def test_a_chat_that_only_read_says_how_to_get_its_workspace_back(chat, repository, monkeypatch):
    one_shot(chat, call("read", path="calc.py"))
    assert "add -w" in chat.command("--continue", "go on").stderr
    assert "add -w" not in chat.command("-w", "--continue", "go on").stderr
    chat.start(**{"continue": True})
    chat.type("/name job")
    chat.end()
    monkeypatch.chdir("tests")
    assert f"worked in {repository}." in chat.command("--resume", "job", "go on").stderr


def test_what_an_undo_moved_aside_is_erased_with_the_chat(chat, trusting, use):
    use(call("run", command="touch a"))
    chat.answer("y")
    chat.type("/name job", "/undo")
    chat.end()
    chat.command("--delete-session", "job")
    assert not any((data_dir() / "changes").iterdir())
