import re
import tempfile
from pathlib import Path

import pytest

from aia import ProviderError, data_dir
from aia.testing import call
from support.projects import BUGGY, FIXED, PYTEST, PYTHON, plain_git, tree

CHECK = f"{PYTHON} -S -c 'import calc; assert calc.add(2, 3) == 5'"


def change(new):
    return call("edit", path="calc.py", old="a - b", new=new)


@pytest.fixture
def plays(bubblewrap, chat, repository, monkeypatch, tmp_path):
    """Gives each model its one reply of calls, and returns their names."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))

    def script(**calls):
        chat.model.default = lambda r: "Done." if r.messages[-1].role == "tool" else calls[r.model.name]
        return ",".join(calls)

    return script


def compete(chat, models, check=CHECK, answer="y"):
    chat.start(models, workspace=True)
    chat.answer(answer)
    return chat.type(f"/compete {check}", "fix the failing test")


def ranking(screen):
    return re.findall(r"(?m)^\w+ +(\w+) +(passed|failed)", screen)


def test_the_one_attempt_of_three_that_passes_is_picked(chat, plays):
    screen = compete(chat, plays(a=change("a * b"), b=change("a + b"), c=change("b - a")), PYTEST)
    assert ranking(screen) == [("b", "passed"), ("a", "failed"), ("c", "failed")]
    assert Path("calc.py").read_text() == FIXED


def test_leaving_the_tests_alone_counts_before_size(chat, plays):
    cheat = [change("a + b"), call("write", path="tests/extra.py", content="")]
    models = plays(
        cheat=cheat, long=change("(\na +\nb)"), short=change("(a +\nb)"), down=ProviderError("Down.")
    )
    assert [name for name, _ in ranking(compete(chat, models))] == ["short", "long", "cheat", "down"]


def test_a_no_leaves_nothing_behind(chat, plays, repository, tmp_path):
    before = tree(repository)
    screen = compete(
        chat, plays(a=[change("a + b"), call("run", command="rm -r tests; touch x")]), answer="n"
    )
    assert "was not applied" in screen
    assert tree(repository) == before and not list((tmp_path / "scratch").iterdir())


def test_an_applied_change_can_be_undone(chat, plays):
    compete(chat, plays(a=change("a + b")))
    chat.answer("y")
    chat.type("/undo")
    assert Path("calc.py").read_text() == BUGGY


def test_it_is_never_applied_over_a_later_change(chat, plays, write):
    session = chat.start(plays(a=[change("a + b"), call("write", path="new", content="")]), workspace=True)

    async def ask(question):
        write("calc.py", "mine\n")
        return "y"

    session.screen.ask = ask
    session.screen.can_ask = True
    assert "Nothing is applied: calc.py has changed" in chat.type(f"/compete {CHECK}", "fix it")
    assert Path("calc.py").read_text() == "mine\n" and not Path("new").exists()
    assert "+    return a + b" in next((data_dir() / "patches").iterdir()).read_text()


@pytest.mark.parametrize("content", [b"one\r\ntwo", b"caf\xe9\ntwo\n"])
def test_with_no_terminal_the_output_is_a_patch(chat, plays, write, content):
    write("my notes", content)
    others = [call("edit", path="my notes", old="two", new="2"), call("run", command="mv AGENTS.md new.md")]
    result = chat.command(
        "-w", "-m", plays(a=[change("a + b"), *others]), "--mode", f"compete {CHECK}", "fix it"
    )
    assert result.returncode == 0 and Path("calc.py").read_text() == BUGGY
    plain_git("apply", input=result.stdout.encode())
    assert Path("my notes").read_bytes() == content.replace(b"two", b"2")
    assert Path("calc.py").read_text() == FIXED and Path("new.md").exists()


def test_a_copy_is_at_the_workspaces_path_with_ignored_folders_read_only(chat, plays, repository):
    compete(
        chat, plays(a=call("run", command="pwd; cat build/out.txt .env; touch build/x; git log --oneline"))
    )
    output = chat.requests[-1].messages[-1].text
    assert f"{repository}\na built" in output and "Read-only file system" in output and "Begin" in output
    assert "TOKEN" not in output


def test_when_nothing_passes_the_run_fails(chat, plays):
    result = chat.command("-w", "-m", plays(a=change("a * b")), "--mode", f"compete {CHECK}", "fix it")
    assert result.returncode == 1 and "No attempt passed" in result.stderr


def test_a_workspace_too_large_to_copy_costs_no_request(chat, plays):
    chat.start(workspace=True, workspace__copy_mb=0.00001)
    assert "too large to copy" in chat.type("/compete true", "fix it")
    assert not chat.requests


@pytest.mark.parametrize(("line", "answer"), [("/compete", "Usage"), ("/compete true", "no workspace")])
def test_it_needs_a_check_and_a_workspace(chat, line, answer):
    assert answer in chat.type(line)
    assert chat.session.armed is None


def test_a_check_can_write_a_small_ignored_file(chat, plays, write):
    write(".git/info/exclude", ".coverage\n*.log\n")
    write(".coverage", "private-word")
    calls = [change("a + b"), call("run", command="echo >> .coverage; touch new.log")]
    screen = compete(chat, plays(a=[*calls, call("search", pattern="private")]), "echo >> .coverage")
    assert "change to calc.py passes" in screen
    assert chat.requests[-1].messages[-1].text == "No match."
    assert Path(".coverage").read_text() == "private-word"
