import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia.testing import call
from support.projects import BUGGY, FIXED, tree

FIX = call("edit", path="calc.py", old="a - b", new="a + b")


def test_an_edit_asks_with_its_diff(chat, asking, use):
    chat.answer("n")
    assert "the user said no" in use(FIX)
    assert "-    return a - b\n+    return a + b\nAllow it? yes, no, or always for edits" in chat.screen
    assert Path("calc.py").read_text() == BUGGY


def test_always_covers_edits_but_not_keys_or_commands(chat, asking, use):
    chat.answer("a")
    assert use(FIX, call("write", path="new/a.txt", content="a\n")) == "Created new/a.txt."
    assert "Declined" in use(call("write", path="new/.env", content=""))
    assert "Declined" in use(call("run", command="true"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\r\nb\r\nc\r\n", b"a\r\nx\r\ny\r\n"),
        (b"a\rb\rc\r", b"a\rx\ry\r"),
        (b"a\r\nb\nc", b"a\r\nx\ny"),
        (b"\xef\xbb\xbfb\nc\n", b"\xef\xbb\xbfx\ny\n"),
        ("é\r\nb\r\nc".encode("utf-16"), "é\r\nx\r\ny".encode("utf-16")),
        (b"caf\xe9\nb\nc\n", b"caf\xe9\nx\ny\n"),
    ],
)
def test_an_edit_keeps_the_files_form(trusting, use, write, before, after):
    write("a", before).chmod(0o751)
    use(call("edit", path="a", old="b\nc", new="x\ny"))
    assert (Path("a").read_bytes(), Path("a").stat().st_mode & 0o777) == (after, 0o751)


def test_replace_all_keeps_each_places_line_ends(trusting, use, write):
    write("a", b"x\r\ny\r\n-x\ny\r\n")
    use(call("edit", path="a", old="x\ny", new="1\n2", replace_all=True))
    assert Path("a").read_bytes() == b"1\r\n2\r\n-1\n2\r\n"


def test_an_edit_that_misses_on_a_look_alike_names_it(trusting, use, write):
    write("a", "# Terms\nDue in 30\u00a0days.\n")
    told = use(call("edit", path="a", old="in 30 days", new=""))
    assert "line 2 goes on with U+00A0 NO-BREAK SPACE where `old` has U+0020 SPACE" in told


def test_write_would_lose_an_old_code_page(trusting, use, write):
    write("a", b"caf\xe9\n")
    assert "old code page" in use(call("read", path="a"), call("write", path="a", content="x"))


@pytest.mark.parametrize("lost_by", ["--continue", "/undo"])
def test_write_needs_a_reading_that_still_holds(chat, trusting, use, write, lost_by):
    use(call("read", path="calc.py"))
    write("calc.py", BUGGY + "# mine\n")
    if lost_by == "/undo":
        use(call("read", path="calc.py"))
        chat.type("/undo")
    else:
        chat.start(workspace=True, tools__approval="approve", **{"continue": True})
    assert "Read it first" in use(FIX, call("write", path="calc.py", content=FIXED))
    assert Path("calc.py").read_text() == FIXED + "# mine\n"


def test_write_keeps_the_files_form(trusting, use, write):
    write("a", "old\r\n".encode("utf-16"))
    use(call("read", path="a"), call("write", path="a", content="é\nb\n"))
    assert Path("a").read_bytes() == "é\r\nb\r\n".encode("utf-16")


@pytest.mark.parametrize(
    ("attempt", "answer"),
    [
        (call("edit", path="calc.py", old="a * b", new=""), "`old` is not in calc.py. Read the file again"),
        (call("edit", path="calc.py", old="\treturn a - b", new=""), "is on line 2"),
        (call("edit", path="calc.py", old="b", new=""), "more than once (lines 1, 2)"),
        (call("edit", path="calc.py", old="", new="x"), "`old` is empty"),
        (call("edit", path="calc.py", old="a - b"), "edit needs path, old, new"),
        (call("edit", path="latin", old="caf", new="thé"), "old code page"),
        (call("edit", path=".env", old="TOKEN=p", new=""), "must be read before it is edited"),
        (call("write", path="calc.py", content="x"), "Read it first"),
        (call("write", path="tests", content="x"), "not a plain file"),
        (call("write", path="calc.py/x", content="x"), "Cannot write"),
        (call("write", path="../x", content="x"), "outside the workspace"),
        (call("write", path="out/x", content="x"), "outside the workspace"),
        (call("write", path=".git/hooks/pre-commit", content="x"), "is in .git"),
        (call("write", path="sub/.GIT/config", content="x"), "is in .git"),
    ],
)
def test_a_change_that_cannot_be_made_says_why(trusting, use, write, tmp_path, attempt, answer):
    write("latin", b"caf\xe9\n")
    Path("out").symlink_to(tmp_path)
    before = tree(Path())
    assert answer in use(attempt)
    assert tree(Path()) == before and not (tmp_path / "x").exists()


def test_a_file_that_changed_since_it_was_read_must_be_read_again(trusting, use, write):
    use(call("read", path="calc.py"))
    write("calc.py", BUGGY + "# mine\n")
    assert "has changed since it was read" in use(FIX)
    assert use(call("read", path="calc.py"), FIX) == "Changed calc.py."


def test_a_change_made_during_the_question_is_not_overwritten(asking, use, write):
    async def ask(question):
        write("new.txt", "mine\n")
        return "y"

    asking.screen.ask = ask
    assert "have not seen" in use(call("write", path="new.txt", content="theirs\n"))
    assert Path("new.txt").read_text() == "mine\n"


def test_write_replaces_no_line_that_the_model_has_not_seen(trusting, use, write):
    write("long.txt", "one\ntwo\nthree\n" + "x" * 6000 + "\n")
    replace = call("write", path="long.txt", content="short\n")
    use(call("read", path="long.txt", limit=2), call("edit", path="long.txt", old="one\n", new=""))
    assert "such as line 2" in use(replace)
    use(call("read", path="long.txt", offset=2))
    assert "such as line 3" in use(replace)
    use(call("read", path="long.txt", offset=3, column=5001))
    use(replace)
    assert Path("long.txt").read_text() == "short\n"


def test_diff_shows_only_the_chats_changes(chat, trusting, use, write):
    use(FIX)
    write("calc.py", FIXED + "# mine\n")
    use(call("read", path="calc.py"), call("edit", path="calc.py", old="def add", new="def plus"))
    diff = chat.type("/diff")
    assert "+    return a + b" in diff and "+def plus" in diff
    assert "+# mine" not in diff


@pytest.mark.parametrize("in_git", [True, False])
def test_undo_puts_back_the_last_turns_files(chat, repository, use, in_git):
    if not in_git:
        shutil.rmtree(".git")
    chat.start(workspace=True, tools__approval="approve")
    use(FIX)
    before = tree(repository)
    use(
        call("read", path="calc.py"),
        call("write", path="calc.py", content=""),
        *(call("write", path=p, content="") for p in ("a/b/c", "a/d")),
    )
    chat.answer("y")
    assert "Put back 3 files." in chat.type("/undo")
    assert tree(repository) == before


def test_restore_puts_back_several_turns(chat, repository, trusting, use):
    before = tree(repository)
    chat.type("/checkpoint start")
    use(FIX)
    use(call("write", path="a", content="a"))
    chat.answer("y")
    chat.type("/restore start")
    assert tree(repository) == before
    assert "changed no file" in chat.type("/diff")


def test_undo_never_goes_over_a_later_change(chat, trusting, use, write):
    use(FIX, call("write", path="a", content="a"))
    write("calc.py", "mine\n")
    chat.answer("y")
    assert "calc.py has a later change" in chat.type("/undo")
    assert Path("calc.py").read_text() == "mine\n" and not Path("a").exists()


@pytest.mark.parametrize("answers", [["n"], []])
def test_without_a_yes_the_files_stay(chat, trusting, use, answers):
    use(FIX)
    if answers:
        chat.answer(*answers)
    assert "The files stay as they are: calc.py" in chat.type("/undo")
    assert Path("calc.py").read_text() == FIXED


TEXT = st.text("ab é\n\r", max_size=6)
NAMES = st.sampled_from(["a", "a", "b", "d/e", "d/f/g"])
CALLS = st.one_of(
    st.builds(call, st.just("write"), path=NAMES, content=TEXT),
    st.builds(call, st.just("edit"), path=NAMES, old=st.sampled_from(["<", ">", "a", "\n"]), new=TEXT),
)
STEPS = st.lists(st.none() | st.lists(CALLS, min_size=1, max_size=3), min_size=2, max_size=6)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXT, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]), STEPS)
def test_any_edits_then_undos_give_back_the_same_bytes(chat, use, text, encoding, steps):
    Path("a").write_bytes(f"<{text}>".encode(encoding))
    os.chmod("a", 0o750)
    session = chat.start(workspace=True, plugins__disabled=["approval"], save=False)

    async def yes(question):
        return "y"

    session.screen.ask = yes
    earlier = []
    for calls in [*steps, *[None] * len(steps)]:
        if calls:
            earlier.append(tree(Path()))
            use(*(call("read", path=name) for name in ("a", "b", "d/e", "d/f/g")), *calls)
        elif earlier:
            chat.type("/undo")
            assert tree(Path()) == earlier.pop()
