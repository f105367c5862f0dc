import asyncio
import os
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import AiaError, Finish, ProviderError
from aia_plugins.modes.orchestrate.files import BuildDirectory, content, tidy
from support.crews import design, play, seen, tasks


def built():
    [root] = Path().glob("orchestrated_build_*")
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def build(chat, special=lambda request: None, **size):
    chat.model.default = lambda r: special(r) or play(r.messages[-1].text, **size) or f"Prose of {r.robot}."
    return chat.type("/orch", "TaskFlow: a task manager")


def test_a_full_build(chat):
    screen = build(chat, layers=5, files=4)
    files, [root] = built(), Path.cwd().glob("orchestrated_build_????????_??????")
    report = files.pop("INTEGRATION_REPORT.md")
    assert len(chat.requests) == 1 + 5 + 20 + 5 + 1 and len(files) == 20
    assert all(
        text == f"print({path!r})\n" and f"`{path}`: written" in report for path, text in files.items()
    )
    assert "Prose of Tobor." in report and "Prose of layer4 lead." in report
    assert f"Integration report: {root}/INTEGRATION_REPORT.md\n" in screen
    assert screen.endswith(f"Build complete: {root}\n")
    for request in (request for request in chat.requests if request.robot.startswith("coder")):
        for fact in ("TaskFlow", "Flask 3", "store.load(id: int) -> Task", "part4/file3.py: Purpose 4.3"):
            assert fact in seen(request)
        assert f"Fill {request.robot[7:-1]}" in seen(request) and not request.tools
    summary = [request for request in chat.requests if request.robot == "layer0 lead"][1]
    assert "print('part0/file3.py')" in seen(summary) and "Prose of layer0 lead." in seen(chat.requests[-1])


def test_a_slow_lead_holds_up_no_other_layer(chat):
    summarized = asyncio.Event()

    async def reply(request):
        prompt = request.messages[-1].text
        if request.robot == "layer0 lead" and request.schema:
            await asyncio.wait_for(summarized.wait(), 20)
        if request.robot == "layer1 lead" and not request.schema:
            summarized.set()
        return play(prompt) or "Prose."

    chat.model.default = reply
    assert "failed" not in chat.type("/orch", "An app")
    assert len(built()) == 7


def test_the_report_lists_what_failed_or_was_cut_short(chat):
    trouble = {
        "coder (part0/file0.py)": ["```python\nimport os\nhal", Finish("Out of tokens.")],
        "coder (part0/file1.py)": ProviderError("The server is down."),
        "layer1 lead": ProviderError("No lead today."),
    }
    screen = build(chat, lambda request: trouble.get(request.robot))
    files = built()
    report = files.pop("INTEGRATION_REPORT.md")
    assert sorted(files) == ["part0/file0.py", *(f"part{n}/file{m}.py" for n in (1, 2) for m in (0, 1))]
    assert files["part0/file0.py"] == "import os\nhal\n"
    assert (
        "`part0/file0.py`: CUT SHORT" in report and "`part0/file1.py`: FAILED: The server is down." in report
    )
    assert "its lead failed, so its files follow the plan alone: No lead today." in report
    assert "2 of 6 files failed or were cut short" in screen and chat.session.failed
    assert "CUT SHORT" in seen(chat.requests[-1])


def test_too_many_layers_and_tasks_are_capped_and_listed(chat):
    build(chat, layers=7, files=6)
    report = built()["INTEGRATION_REPORT.md"]
    assert len(built()) == 21 and len(chat.requests) == 32
    assert "at most 5 layers" in report and "`part0/file5.py`: FAILED: a layer has at most 4 tasks" in report


@pytest.mark.parametrize(
    "path",
    [
        "{outside}/x.py",
        "../x.py",
        "a/../../x.py",
        "..\\x.py",
        "~/x.py",
        "C:\\x.py",
        "",
        ".",
        "a/",
        "a\0b",
        "a\nb",
        ".git/config",
        "integration_report.md",
        "ok.py",
        "./OK.py",
        "ok.py/inner.py",
        "part1/file0.py",
        "n" * 300,
    ],
)
def test_a_bad_path_writes_nothing_and_replaces_nothing(chat, tmp_path, path):
    paths = ("ok.py", path.format(outside=tmp_path))
    build(chat, lambda r: tasks(*paths) if r.robot == "layer0 lead" and r.schema else None, layers=2, files=1)
    files = built()
    assert "FAILED" in files.pop("INTEGRATION_REPORT.md")
    assert files == {name: f"print({name!r})\n" for name in ("ok.py", "part0/file0.py", "part1/file0.py")}
    assert not list(tmp_path.rglob("x.py"))


def test_a_leads_extra_files_never_displace_a_planned_one(chat):
    extras = tasks("/etc/a", "b", "c", "d", "e")
    build(chat, lambda r: extras if r.robot == "layer0 lead" and r.schema else None, layers=1, files=1)
    assert sorted(built()) == ["INTEGRATION_REPORT.md", "b", "c", "d", "part0/file0.py"]


def test_two_builds_in_one_second_get_two_directories(chat, monkeypatch):
    monkeypatch.setattr(time, "strftime", lambda pattern, *_: pattern.replace("%", ""))
    build(chat)
    build(chat)
    assert [len(list(root.rglob("*.py"))) for root in Path().glob("orchestrated_build_*")] == [6, 6]


def test_a_build_that_writes_nothing_leaves_no_directory(chat):
    assert "nothing to build. Running normally." in build(chat, lambda r: r.schema and design(layers=0))
    screen = build(chat, lambda r: r.robot.startswith("coder") and ProviderError("The server is down."))
    assert "Orchestration failed: no file was written: The server is down. Falling back" in screen
    assert not os.listdir()


def test_a_script_can_be_run(chat):
    build(chat, lambda r: r.robot == "coder (part0/file0.py)" and "```sh\n#!/bin/sh\n```")
    assert [path.name for path in Path().rglob("*.py") if os.access(path, os.X_OK)] == ["file0.py"]


README = "# App\n\n```sh\nmake\n```\n\nThen:\n\n```\nrun\n```\n"
DOCSTRING = '"""Usage:\n\n```\nrun\n```\n"""\nx = 1\n'


@pytest.mark.parametrize(
    ("path", "reply", "expected"),
    [
        ("a.py", "x = 1", "x = 1\n"),
        ("a.py", "```python\n  x = 1\n```", "  x = 1\n"),
        ("a.py", "~~~\r\nx = 1\r\n~~~\r\n", "x = 1\n"),
        ("a.py", "````python\n````", ""),
        ("a.py", "Here it is:\n\n```python\nx = 1\n```\nRun it:\n```sh\npython a.py\n```", "x = 1\n"),
        ("a.py", "### `a.py`\n```python\nx = 1\n```\nDone.", "x = 1\n"),
        ("a.py", DOCSTRING, DOCSTRING),
        ("a.py", f"```python\n{DOCSTRING}```", DOCSTRING),
        ("README.md", README, README),
        ("README.md", f"```markdown\n{README}```", README),
        ("README.md", f"Here it is:\n````\n{README}````\nEnjoy.", README),
        ("README.md", "```sh\nmake\n```\nis all.\n", "```sh\nmake\n```\nis all.\n"),
    ],
)
def test_a_file_is_written_without_its_fence(path, reply, expected):
    assert content(reply, path) == expected


LINES = st.lists(st.sampled_from(["```", "```sh", "~~~", "text", "", '"""', "  ```", "# Title"]), max_size=8)


@given(LINES, st.sampled_from(["a.py", "a.md"]), st.sampled_from(["", "python"]))
def test_whatever_is_inside_the_fence_that_was_asked_for_is_kept_exactly(lines, path, language):
    text = "".join(f"{line}\n" for line in lines)
    assert content(f"````{language}\n{text}````", path) == text


@given(st.lists(st.text("aA./\\~: ", max_size=7), max_size=5))
def test_claimed_paths_are_inside_and_distinct(paths):
    directory, claimed = BuildDirectory(Path.cwd()), []
    for path in map(tidy, paths):
        try:
            directory.claim(path)
        except AiaError:
            continue
        claimed.append(os.path.normpath(os.path.join("/build", path)).lower() + "/")
    assert all(path.startswith("/build/") and path != "/build/" for path in claimed)
    assert all(sum(other.startswith(path) for other in claimed) == 1 for path in claimed)
