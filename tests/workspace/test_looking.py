import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aia.testing import call
from support.crews import play
from support.projects import FIXED, plain_git


def test_without_the_flag_nothing_of_the_directory_is_sent(chat, repository):
    chat.type("hello")
    assert (chat.requests[0].system, chat.requests[0].tools) == ("", ())


def test_the_directive_turns_it_on_then_off(chat, repository):
    chat.type("/workspace", "one", "/workspace off", "two")
    on, off = ([tool.name for tool in request.tools] for request in chat.requests)
    assert (on, off) == (["read", "search", "git", "edit", "write", "run"], [])


def test_the_home_folder_is_refused(chat, scratch_home, monkeypatch):
    monkeypatch.chdir(scratch_home)
    result = chat.command("-w", "say hello")
    assert result.returncode and "is your home folder" in result.stderr
    assert not chat.requests


def test_read_gives_a_page(asking, use, write):
    write("long.txt", "".join(f"line {n}\n" for n in range(1, 11)))
    page = use(call("read", path="long.txt", offset=3, limit=2))
    assert page == "3\tline 3\n4\tline 4\n[Lines 3 to 4 of 10. Go on with offset=5.]"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_gives_the_same_text_however_it_was_saved(asking, use, write, encoding):
    write("my café.txt", "é\r\nb\r\n".encode(encoding))
    assert use(call("read", path="my café.txt")) == "1\té\n2\tb"


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("image", "image is a binary file"),
        ("huge", "huge is larger than 20 MB"),
        ("pipe", "pipe is not a plain file"),
        ("calk.py", "Did you mean calc.py?"),
        ("a\0b", "cannot hold a NUL"),
        ("n" * 300, "There is no nnn"),
        (7, "path must be of type string"),
    ],
)
def test_what_cannot_be_read_is_named(asking, use, write, path, answer):
    write("image", b"\x89XYZ\0\0")
    os.truncate(write("huge", ""), 2**33)
    os.mkfifo("pipe")
    assert answer in use(call("read", path=path))


PRIVATE = {
    "../home/notes": "is outside the workspace",
    "link": "is outside the workspace",
    "folder/notes": "is outside the workspace",
    ".env": "holds keys",
    "build/out.txt": "is ignored by Git",
    ".git/notes": "is in .git",
}


@pytest.fixture
def private(asking, scratch_home, write):
    Path("link").symlink_to(write(scratch_home / "notes", "private-word\n"))
    Path("folder").symlink_to(scratch_home)
    write(".git/notes", "private-word\n")
    write("keys/server.pem", "private-word\n")


@pytest.mark.parametrize("path", PRIVATE)
def test_a_private_file_is_read_only_after_a_yes(chat, private, use, path):
    assert "Declined read" in use(call("read", path=path))
    chat.answer("y")
    assert "private-word" in use(call("read", path=path))
    assert f"which {PRIVATE[path]}\nAllow it? yes or no" in chat.screen


@pytest.mark.parametrize("glob", ["", "*", "**/*", ".en?", "*.pem", "out.txt", "*/notes", "keys", "b*/**"])
def test_search_leaves_out_private_files(private, use, glob):
    assert use(call("search", pattern="private-word", glob=glob)) == "No match."


@pytest.mark.parametrize("glob", ["../home/*", "link", "folder/**", ".env", "build/*.txt"])
def test_a_search_that_names_private_files_asks(chat, private, use, glob):
    assert "Declined search" in use(call("search", pattern="private", glob=glob))
    chat.answer("y")
    assert "private-word" in use(call("search", pattern="private", glob=glob))


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    ("glob", "found"),
    [
        ("", ["calc.py", "tests/test_calc.py"]),
        ("*.{py,txt}", ["calc.py", "tests/test_calc.py"]),
        ("tests", ["tests/test_calc.py"]),
        ("tests/", ["tests/test_calc.py"]),
        ("test_calc.py", ["tests/test_calc.py"]),
        ("./*.py", ["calc.py"]),
        ("tests/**/*.py", ["tests/test_calc.py"]),
    ],
)
def test_search_follows_the_glob(chat, repository, use, in_git, glob, found):
    if not in_git:
        shutil.rmtree(".git")
    chat.start(workspace=True)
    lines = use(call("search", pattern=r"\badd\(|private", glob=glob)).split("\n")
    assert [line.partition(":")[0] for line in lines] == found


def test_search_covers_a_file_that_is_tracked_in_spite_of_a_rule(asking, use):
    plain_git("add", "--force", "build/out.txt")
    assert use(call("search", pattern="built")) == "build/out.txt:1:a built private-word"


@pytest.mark.parametrize("folder", ["tests", "build"])
def test_a_folder_of_a_repository_is_a_workspace_of_its_own(chat, repository, use, monkeypatch, folder):
    monkeypatch.chdir(folder)
    chat.start(workspace=True)
    assert use(call("search", pattern="built|add\\(")).startswith(os.listdir()[0])


@pytest.mark.parametrize("pattern", ["(", "^(a|aa)+$"])
def test_a_bad_pattern_is_named(asking, use, write, pattern):
    write("a.txt", "a" * 200 + "b\n")
    assert "not valid, or backtracks too much" in use(call("search", pattern=pattern))


def test_many_matches_are_cut(asking, use, write):
    write("a.txt", "needle\n" * 1000)
    lines = use(call("search", pattern="needle")).split("\n")
    assert len(lines) == 201 and "more matches" in lines[-1]


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ({"command": "log"}, "Test (HEAD -> main): Begin"),
        ({"command": "show"}, "+    return a - b"),
        ({"command": "diff", "path": "calc.py"}, "+    return a + b"),
        ({"command": "status"}, " M calc.py"),
        ({"command": "commit"}, "one of status, log, show, diff"),
        ({"command": "diff", "revision": "--output=x"}, "is not a commit"),
        ({"command": "diff", "path": ".."}, "is outside the workspace"),
    ],
)
def test_the_git_tool(asking, use, write, arguments, answer):
    write("calc.py", FIXED)
    assert answer in use(call("git", **arguments))


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "show"},
        {"command": "show", "revision": "HEAD:.env"},
        {"command": "diff", "revision": "HEAD~"},
        {"command": "diff", "revision": ".env", "path": "calc.py"},
        {"command": "diff", "revision": "../home/notes", "path": "calc.py"},
    ],
)
def test_the_git_tool_shows_no_keys(private, use, arguments):
    plain_git("add", "--force", ".env")
    plain_git("commit", "-m", "Oops")
    assert "private-word" not in use(call("git", **arguments))


@pytest.mark.parametrize("mode", ["--consensus", "--mode=verify", "--mode=debate", "--mode=decompose"])
def test_robots_that_work_at_once_can_only_look(chat, repository, mode):
    chat.model.default = lambda request: play(request.messages[-1].text) or "Fine."
    chat.command("-w", "-m", "one,two", mode, "review my last commit")
    assert {tool.name for request in chat.requests for tool in request.tools} == {"read", "search", "git"}


def test_search_obeys_a_plugins_guard_on_reading(chat, asking, use):
    source = """
        from aia import Guard, Refused, hookimpl

        def no_tests(session, path):
            if "tests" in path.parts:
                raise Refused("Not the tests.")

        @hookimpl
        def aia_guards():
            return [Guard(before_read=no_tests)]
    """
    chat.drop_in("no_tests", source)
    assert use(call("search", pattern="add")) == "calc.py:1:def add(a, b):"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_search_finds_text_however_it_was_saved(asking, use, write, encoding):
    write("docs/my café.txt", "one\r\nthé needle\r\n".encode(encoding))
    write("image", b"\x89PNG\0\0needle")
    write("build/wide.txt", "needle".encode(encoding))
    assert use(call("search", pattern="needle")) == "docs/my café.txt:2:thé needle"


def test_a_pattern_can_end_at_a_windows_line_end(asking, use, write):
    write("a.txt", "needle\r\n")
    assert use(call("search", pattern="needle$")) == "a.txt:1:needle"


@pytest.mark.parametrize("attempt", [call("read", path="lib/notes"), call("search", pattern="private")])
def test_what_an_inner_repository_excludes_is_private(asking, use, write, attempt):
    plain_git("init", "lib")
    write("lib/.git/info/exclude", "notes\n")
    write("lib/notes", "private-word\n")
    assert "private-word" not in use(attempt)


@pytest.mark.parametrize("glob", ["build", "build/*/../../other/*", "build/{..,x}/other/*"])
def test_a_yes_to_a_search_covers_only_the_folder_that_was_named(chat, asking, use, write, glob):
    write(".gitignore", "build/\nother/\n")
    write("other/build", "another-word\n")
    chat.answer("y")
    assert "another-word" not in use(call("search", pattern="another", glob=glob))


@pytest.mark.parametrize("name", ["build/out.txt", "build/a b/c", 'build/"quoted"\t.txt'])
def test_the_git_tool_leaves_out_a_file_that_git_no_longer_tracks(asking, use, write, name):
    write(name, "private-word\n")
    plain_git("add", "--force", name)
    plain_git("commit", "-m", "Oops")
    assert "private-word" in use(call("git", command="show"))
    plain_git("rm", "--cached", name)
    assert "private-word" not in use(call("git", command="diff"))
    assert "private-word" not in use(call("git", command="show"))


def test_the_git_tool_shows_no_file_by_its_hash(asking, use):
    hashes = subprocess.check_output(["git", "hash-object", "-w", "calc.py", ".env"], text=True).split()
    assert "is not a commit" in use(call("git", command="diff", revision="..".join(hashes)))


@pytest.mark.parametrize("revision", ["HEAD~..HEAD", "HEAD~...", "HEAD^!", "v1", "@{1}"])
def test_the_git_tool_takes_ranges_and_tags(asking, use, write, revision):
    plain_git("tag", "-m", "One", "v1")
    write("calc.py", FIXED)
    plain_git("commit", "-am", "Fix")
    assert "+    return a + b" in use(call("git", command="diff", revision=revision))


def test_always_does_not_cover_the_rules_of_what_is_ignored(chat, asking, use):
    chat.answer("a")
    use(call("write", path="a", content=""), call("write", path=".gitignore", content=""))
    assert "private-word" not in use(call("read", path="build/out.txt"))


def test_a_tool_from_before_a_reload_still_asks(chat, asking, monkeypatch):
    def reload_then_read(request):
        monkeypatch.delitem(sys.modules, "aia_plugins.workspace.workspace.tools")
        return call("read", path=".env")

    chat.model.reply(reload_then_read, "Done.")
    assert "Declined read" in chat.type("go on")


def test_search_follows_a_link_that_the_glob_names(asking, use):
    Path("link").symlink_to("calc.py")
    assert use(call("search", pattern="def", glob="link")) == "calc.py:1:def add(a, b):"
