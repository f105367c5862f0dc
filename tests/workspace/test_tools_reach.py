"""What models expect of `read`, `search`, `edit` and `git`, in files that are not plain source."""

import hashlib
from pathlib import Path

import pytest

from aia.testing import call
from support import documents
from support.projects import plain_git

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def test_each_tool_has_its_kind(chat, asking):
    chat.type("hello")
    kinds = {tool.name: tool.kind for tool in chat.requests[0].tools}
    assert kinds == {
        "read": "read",
        "search": "search",
        "git": "read",
        "edit": "edit",
        "write": "edit",
        "run": "execute",
    }


def test_read_gives_an_image(chat, asking, use, write):
    write("shot.png", PNG)
    use(call("read", path="shot.png"))
    assert [each.data for each in chat.requests[-1].messages[-1].attachments] == [PNG]


def test_read_gives_the_text_of_a_document(asking, use, write):
    write("terms.pdf", documents.pdf("Refunds take a week."))
    write("terms.pptx", documents.powerpoint("Refunds take a month."))
    assert "Refunds take a week." in use(call("read", path="terms.pdf"))
    assert "Refunds take a month." in use(call("read", path="terms.pptx"))


def test_a_long_line_can_be_read_to_its_end(asking, use, write):
    write("data.json", "short\n" + "x" * 60_000 + "END\nlast\n")
    assert use(call("read", path="data.json")).endswith("Go on with offset=2, column=5001.]\n3\tlast")
    assert use(call("read", path="data.json", offset=2, column=5001)).endswith("column=55001.]")
    assert use(call("read", path="data.json", offset=2, column=55001)).endswith("xEND")


def test_search_shows_the_match_in_a_long_line(asking, use, write):
    write("notes.md", "é" * 3000 + " the needle " + "y" * 3000)
    found = use(call("search", pattern="needle"))
    assert "é the needle y" in found and len(found) < 400


def test_an_old_code_page_is_named(asking, use, write):
    write("old.txt", "café\n".encode("cp1252"))
    assert use(call("read", path="old.txt")).startswith("1\tcaf\\xe9\n[Not UTF-8")


def test_a_large_folder_is_listed_whole(asking, use, write):
    for number in range(2003):
        write(f"many/{number:04}", "")
    assert use(call("read", path="many", offset=2001)) == "2000\n2001\n2002"


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        ("*.py", "calc.py\ntests/__init__.py\ntests/test_calc.py"),
        ("test_*", "tests/test_calc.py"),
        ("*.png", "my shot.png"),
        ("*.txt", "No file matches."),
    ],
)
def test_search_with_no_pattern_finds_files_by_name(asking, use, write, glob, found):
    write("tests/__init__.py", "")
    write("my shot.png", PNG)
    assert use(call("search", glob=glob)) == found


def test_gits_warnings_are_not_taken_for_names(asking, use):
    Path("tests/.gitignore").symlink_to("../.gitignore")
    assert use(call("search", glob="*.py")) == "calc.py\ntests/test_calc.py"


@pytest.mark.parametrize(
    "glob",
    ["app/[id]/*.ts", "app/[id]/**/*.[jt]s", r"app/\[id\]/*", "[id]", "app/[id]/page.ts", "app/{[id],x}/*"],
)
def test_brackets_in_a_glob_may_be_a_folders_name(asking, use, write, glob):
    write("app/[id]/page.ts", "needle")
    write("app/[[...rest]]/page.ts", "needle")
    assert use(call("search", pattern="needle", glob=glob)) == "app/[id]/page.ts:1:needle"
    assert use(call("search", glob="app/[[...rest]]/*")) == "app/[[...rest]]/page.ts"


def test_edit_can_replace_every_match(trusting, use, write):
    write("a.txt", "old, old\r\nold\r\n")
    assert "more than once" in use(call("edit", path="a.txt", old="old", new="new", replace_all="false"))
    use(call("edit", path="a.txt", old="old", new="new", replace_all=True))
    assert Path("a.txt").read_bytes() == b"new, new\r\nnew\r\n"


def test_diff_shows_new_files_but_no_private_ones(asking, use, write):
    write("src/new.py", "fresh = 1\n")
    write("server.pem", "private-word\n")
    write("large.txt", "x" * 100_000)
    diff = use(call("git", command="diff"))
    assert "+fresh = 1" in diff and "not shown: large.txt, server.pem" in diff and "private-word" not in diff
    assert use(call("git", command="diff", path="tests")) == "No changes."
    assert use(call("git", command="diff", revision="HEAD..HEAD")) == "No changes."


@pytest.mark.parametrize("command", ["status", "diff"])
def test_a_file_of_git_lfs_is_changed_only_if_its_content_is(asking, use, write, command):
    content = b"a,b\n1,2\n"
    write(".gitattributes", "*.csv filter=lfs\n")
    digest = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 8\n"
    write("clean.csv", pointer)
    write("edited.csv", pointer)
    plain_git("add", ".")
    plain_git("commit", "-m", "Add data")
    write("clean.csv", content)
    write("edited.csv", content + b"3,4\n")
    told = use(call("git", command=command))
    assert "edited.csv" in told and "clean.csv" not in told


@pytest.mark.parametrize("command", ["status", "diff"])
def test_what_a_git_filter_keeps_out_is_in_no_diff(asking, use, write, command):
    plain_git("config", "filter.strip.clean", "grep -v OUTPUT")
    write(".gitattributes", "*.nb filter=strip\n")
    write("a.nb", "cell\n")
    plain_git("add", ".")
    plain_git("commit", "-m", "Add a notebook")
    write("a.nb", "cell\nOUTPUT private\n")
    told = use(call("git", command=command))
    assert "[Not compared, since their Git filter is not run: a.nb]" in told
    assert told.count("a.nb") == 1 and "private" not in told
