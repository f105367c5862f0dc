import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytest_plugins = ["aia.testing"]
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(*words):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


@pytest.fixture(autouse=True)
def plugin(chat, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    chat.plug_in(Path(__file__).parents[1] / "aia_git.py")


@pytest.fixture
def repository(plugin):
    """One commit, a staged change to `src/café menu.txt` and an unstaged one to `notes.txt`."""
    git("init", "--initial-branch=main")
    Path("src").mkdir()
    menu, notes = Path("src/café menu.txt"), Path("notes.txt")
    menu.write_text("tea\n")
    notes.write_text("first\n")
    git("add", ".")
    git("commit", "-m", "Begin")
    menu.write_text("tea\ncake $(rm x)\n")
    git("add", ".")
    notes.write_text("first\nsecond\n")


def result_of(chat, tool, **arguments):
    chat.model.call(tool, **arguments)
    chat.type("look it up")
    assert chat.requests[-1].messages[-1].role == "tool"
    return chat.requests[-1].messages[-1].text


@pytest.mark.parametrize(
    ("args", "staged", "unstaged"),
    [("", True, True), ("--staged", True, False), ("notes.txt", False, True), ("main -- src", True, False)],
)
def test_diff_sends_the_changes_as_they_are(chat, repository, args, staged, unstaged):
    chat.type(f"/diff {args}")
    sent = chat.requests[0].messages[-1].text
    assert ("+cake $(rm x)" in sent, "+second" in sent) == (staged, unstaged)


def test_diff_covers_the_repository_from_any_folder_and_names_untracked_files(chat, repository, monkeypatch):
    Path("new.txt").write_text("new\n")
    monkeypatch.chdir("src")
    shown = chat.type("/diff")
    assert "+second" in shown
    assert "Untracked, and so left out: ../new.txt" in shown


def test_diff_works_before_the_first_commit(chat):
    git("init")
    Path("a.txt").write_text("one\n")
    git("add", ".")
    assert "+one" in chat.type("/diff")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("main..main", "No changes."),
        ("nowhere", "bad revision 'nowhere'"),
        ("--output=x", "not --output=x"),
        ("'open", "No closing quotation"),
    ],
)
def test_diff_with_nothing_to_send_says_why(chat, repository, args, message):
    assert message in chat.type(f"/diff {args}")
    assert chat.requests == []


def test_outside_a_repository_there_are_no_tools(chat):
    assert "is not in a git repository" in chat.type("/diff", "hello")
    assert not [tool for tool in chat.requests[0].tools if tool.source == "git"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("git_status", {}, '## main\n M notes.txt\nM  "src/café menu.txt"'),
        ("git_diff", {"path": "notes.txt"}, "+second"),
        ("git_diff", {"staged": True, "summary": True}, "1 file changed"),
        ("git_diff", {"revision": "main..main"}, "No changes."),
        ("git_log", {}, "Test (HEAD -> main): Begin"),
        ("git_log", {"path": "notes.txt", "revision": "main"}, "Begin"),
        ("git_show", {}, "+first"),
        ("git_show", {"revision": "HEAD:src/café menu.txt"}, "tea"),
        ("git_blame", {"path": "notes.txt"}, "1) first"),
        ("git_grep", {"pattern": "sec|thi"}, "notes.txt:2:second"),
        ("git_grep", {"pattern": "--absent"}, "No match."),
        ("git_branches", {}, "* main"),
    ],
)
def test_each_tool_answers_without_approval(chat, repository, monkeypatch, tool, arguments, expected):
    monkeypatch.chdir("src")
    assert expected in result_of(chat, tool, **arguments)


def test_the_tools_write_nothing_and_start_no_diff_program(chat, repository):
    git("config", "diff.external", "touch ran #")
    git("config", "core.fsmonitor", "touch ran #")
    os.utime("src/café menu.txt", (0, 0))  # which makes git want to refresh its index

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    for tool in ("git_diff", "git_log", "git_show"):
        assert "is not a revision" in result_of(chat, tool, revision="--output=written")
    assert "+second" in result_of(chat, "git_diff")
    assert "notes.txt" in result_of(chat, "git_status")
    assert files() == before


def test_the_tools_read_nothing_outside_the_repository_or_untracked(chat, repository, scratch_home):
    outside, untracked = scratch_home / "private.txt", Path(".env")
    for path in (outside, untracked):
        path.write_text("a private line\n")
    for tool, arguments in [
        ("git_diff", {"revision": str(outside), "path": "notes.txt"}),
        ("git_diff", {"revision": str(outside)}),
        ("git_diff", {"path": str(outside)}),
        ("git_blame", {"path": str(outside)}),
        ("git_blame", {"path": ".env"}),
        ("git_grep", {"pattern": "private"}),
    ]:
        assert "a private line" not in result_of(chat, tool, **arguments)
