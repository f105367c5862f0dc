import subprocess
from pathlib import Path

import pytest

from aia import ProviderError
from aia.testing import call
from support.crews import design, play, seen
from support.projects import PYTHON

CHECK = f"{PYTHON} -S -m part0.file0"
PLANTED = {
    "coder (part0/file0.py)": "from part0.file1 import greet\nprint(greet())\n",
    "coder (part0/file1.py)": "def hello():\n    return 'hi'\n",
}
MENDED = "def greet():\n    return 'hi'\n"
SOUND = {"change_1": {"reason": "It renames.", "weakens_check": False, "does_task": True, "rank": 1}}
WEAKENED = {"change_1": SOUND["change_1"] | {"reason": "The test is blank.", "weakens_check": True}}


def repair(content=MENDED, path="part0/file1.py"):
    return {"cause": "The names differ.", "files": [{"path": path, "content": content}]}


@pytest.fixture
def plan(chat, repository):
    """Scripts a build with an import mismatch, and the chief's repairs."""

    def script(*repairs, check=CHECK, files=PLANTED, reviews=(SOUND,)):
        waiting = list(repairs)
        verdicts = list(reviews)

        def reply(request):
            prompt = request.messages[-1].text
            if "architectural layers" in prompt:
                return design(layers=1) | {"check": check}
            if "its check has failed" in prompt:
                return waiting.pop(0)
            if request.robot == "Reviewer":
                return verdicts.pop(0)
            return files.get(request.robot) or play(prompt) or "Prose."

        chat.model.default = reply

    return script


def root():
    [found] = Path.cwd().glob("orchestrated_build_*")
    return found


def report():
    return (root() / "INTEGRATION_REPORT.md").read_text()


def test_a_planted_mismatch_ends_up_running_in_the_sandbox(bubblewrap, chat, plan):
    plan(repair())
    result = chat.command("--sandbox", "--mode", "orchestrate", "A greeter")
    assert result.returncode == 0
    assert subprocess.check_output(CHECK, shell=True, cwd=root()) == b"hi\n"
    assert "FAILED (exit status 1)" in report() and "The check passed after repair 1." in report()


def test_one_yes_covers_the_check_with_its_repairs(chat, plan):
    plan(repair("def wrong(): ...\n"), repair())
    chat.answer("y")
    assert "The check passed after repair 2." in chat.type("/orchestrate", "A greeter")
    assert "cannot import name 'greet'" in seen(chat.requests[-3])


def test_a_repair_that_blanks_the_test_does_not_count(chat, plan):
    blank = repair("", "part0/file0.py")
    plan(blank, blank, reviews=[WEAKENED])
    result = chat.command("--tool-approval", "approve", "--mode", "orchestrate", "A greeter")
    assert result.returncode == 1 and "Build complete" not in result.stderr
    assert "The test is blank." in report() and "-print(greet())" in report()


def test_a_flagged_repair_is_sent_back_and_can_be_put_right(chat, plan):
    right = repair()
    right["files"] += repair(PLANTED["coder (part0/file0.py)"], "part0/file0.py")["files"]
    plan(repair("", "part0/file0.py"), right, reviews=[WEAKENED, SOUND])
    result = chat.command("--tool-approval", "approve", "--mode", "orchestrate", "A greeter")
    assert result.returncode == 0 and "The test is blank." in seen(chat.requests[-3])


def test_if_the_review_fails_the_pass_stands_unreviewed(chat, plan):
    plan(repair(), reviews=[ProviderError("Down.")])
    result = chat.command("--tool-approval", "approve", "--mode", "orchestrate", "A greeter")
    assert result.returncode == 0 and "The repairs are unreviewed" in report()


def test_without_a_yes_nothing_runs(chat, plan):
    plan(check="touch ran")
    result = chat.command("--mode", "orchestrate", "A greeter")
    assert "The check was not run" in report() and "--sandbox" in result.stderr
    assert not (root() / "ran").exists()


def test_a_build_that_three_repairs_do_not_mend_is_not_called_complete(chat, plan):
    plan(*(repair(f"x = {n}\n") for n in range(3)))
    result = chat.command("--tool-approval", "approve", "--mode", "orchestrate", "A greeter")
    assert result.returncode == 1 and "Build complete" not in result.stderr
    assert "after repair 3" in report() and "ImportError" in report()


@pytest.mark.parametrize("path", ["../x.py", "out/x.py", ".git/x.py"])
def test_a_repair_stays_in_the_build(chat, plan, tmp_path, path):
    plan(repair(path=path), check="ln -s .. out; false")
    chat.command("--tool-approval", "approve", "--mode", "orchestrate", "A greeter")
    assert "Repair 1 skipped" in report() and not list(tmp_path.rglob("x.py"))


def test_the_chat_goes_on_in_the_build(chat, plan, use):
    plan()
    chat.type("/orchestrate", "A greeter")
    assert "def hello" in use(call("read", path="part0/file1.py"))


def test_the_writers_hear_nothing_of_the_workspace(chat, plan):
    plan()
    chat.command("-w", "--mode", "orchestrate", "A greeter")
    assert not any(request.tools or request.system for request in chat.requests)


def test_a_hidden_keys_placeholder_is_not_written(chat, plan):
    plan(files={"coder (part0/file0.py)": "KEY = '[secret]'\n"})
    chat.session.secrets.hidden_from_model = True
    chat.type("/orchestrate", "A greeter")
    assert chat.session.failed and [path.name for path in root().rglob("*.py")] == ["file1.py"]
