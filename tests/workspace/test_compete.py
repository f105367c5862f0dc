import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from aia import ProviderError, SavedChats, Workspaces, data_dir
from aia.testing import HANG, call
from support.command import AIA
from support.crews import killed, seen, stopped
from support.projects import BUGGY, FIXED, PYTHON, plain_git, tree
from support.wire import Reply

CHECK = f"{PYTHON} -S -c 'import calc; assert calc.add(2, 3) == 5'"


def change(new):
    return call("edit", path="calc.py", old="a - b", new=new)


def run(command):
    return call("run", command=command)


def reviewing(request):
    """Flags a diff that says CHEAT or TODO, and prefers one that says BETTER."""
    diffs = re.findall(r'(?s)<diff name="(\w+)">(.*?)</diff>', request.messages[-1].text)
    return {
        name: {
            "reason": "So it reads.",
            "weakens_check": "CHEAT" in diff,
            "does_task": "TODO" not in diff,
            "rank": 1 if re.search("BETTER|CHEAT", diff) else 2,
        }
        for name, diff in diffs
    }


@pytest.fixture
def plays(bubblewrap, chat, repository, monkeypatch, tmp_path):
    """Gives each model its one reply of calls, and returns their names."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))

    def script(review=reviewing, **calls):
        def reply(request):
            if request.robot == "Reviewer":
                return review(request)
            return "My own account." if request.messages[-1].role == "tool" else calls[request.model.name]

        chat.model.default = reply
        return ",".join(calls)

    return script


def compete(chat, models, check=CHECK, answers="y"):
    chat.start(models, sandbox__enabled=True)
    chat.answer(*answers)
    return chat.type(f"/compete {check}", "fix the failing test")


def one_shot(chat, models, check=CHECK, flag="--sandbox"):
    return chat.command(flag, "-m", models, "--mode", f"compete {check}", "fix it")


def ranking(screen):
    return re.findall(r"(?m)^\d +\w+ +(\w+) +(passed|failed)", screen)


def tool_output(chat):
    return next(
        each.messages[-1].text for each in reversed(chat.requests) if each.messages[-1].role == "tool"
    )


def empties(folder):
    deadline = time.monotonic() + 10
    while any(folder.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return not any(folder.iterdir())


def test_the_one_attempt_of_three_that_passes_is_picked(chat, plays):
    screen = compete(chat, plays(a=change("a * b"), b=change("a + b"), c=change("b - a")))
    assert ranking(screen) == [("b", "passed"), ("a", "failed"), ("c", "failed")]
    assert Path("calc.py").read_text() == FIXED


def test_the_review_counts_before_size_and_size_breaks_a_tie(chat, plays):
    models = plays(
        cheat=change("5  # CHEAT"),
        long=change("(\na +\nb)"),
        short=change("(a +\nb)"),
        best=change("(\n\na + b  # BETTER\n)"),
        down=ProviderError("Down."),
    )
    screen = compete(chat, models)
    assert [name for name, _ in ranking(screen)] == ["best", "short", "long", "cheat", "down"]
    assert "Flagged: It weakens the check. So it reads." in screen and screen.count("My own account.") >= 4


def test_the_reviewer_gets_the_failure_and_can_read_but_knows_no_author(chat, plays):
    compete(chat, plays(first=change("a + b"), second=change("b + a"), third=change("a * b")))
    request = chat.requests[-1]
    brief = request.messages[-1].text
    assert "AssertionError" in brief and "b + a" in brief and "a * b" not in brief
    assert "My own account" not in seen(request) and "second" not in brief and "Tobor" not in brief
    assert "read" in [tool.name for tool in request.tools] and all(tool.read_only for tool in request.tools)


def test_a_check_that_passes_already_is_named_and_a_comment_does_not_win(chat, plays):
    screen = compete(chat, plays(idle=change("a - b  # TODO"), busy=change("(a +\nb)")), "true")
    assert "passes before any change" in screen and "It does not do the task." in screen
    assert ranking(screen)[0] == ("busy", "passed")


def test_a_failed_review_leaves_the_attempts_unreviewed(chat, plays):
    result = one_shot(chat, plays(review=lambda _: ProviderError("Down."), a=change("a + b")))
    assert (
        result.returncode == 0 and "the attempts are unreviewed" in result.stderr and "a + b" in result.stdout
    )


def test_with_nobody_to_ask_a_flagged_winner_fails_the_run(chat, plays):
    result = one_shot(chat, plays(a=change("5  # CHEAT")))
    assert result.returncode == 1 and "The best attempt is flagged" in result.stderr


def test_any_diff_can_be_read_and_applied_and_all_are_drafts(chat, plays):
    compete(chat, plays(a=change("a + b"), b=change("a * b"), c=change("b - a")), answers="32y")
    assert "a * b" in Path("calc.py").read_text()
    drafts = chat.type("/drafts")
    assert all(f"+    return {new}" in drafts for new in ("a + b", "a * b", "b - a"))


@pytest.mark.parametrize("answer", "yn")
def test_without_the_sandbox_flag_it_asks_once_before_anything_is_sent(chat, plays, answer):
    chat.start(plays(a=[run("true"), run("true"), change("a + b")]), workspace=True)
    chat.answer(answer, "y")
    screen = chat.type(f"/compete {CHECK}", "fix it")
    assert screen.count("commands unasked") == 1
    assert bool(chat.requests) == (Path("calc.py").read_text() == FIXED) == (answer == "y")


def test_with_nobody_to_ask_it_needs_the_sandbox_flag(chat, plays):
    result = one_shot(chat, plays(a=change("a + b")), flag="-w")
    assert result.returncode == 1 and "--sandbox" in result.stderr and not chat.requests


def test_a_pass_that_rests_on_an_ignored_file_is_no_pass(chat, plays, write):
    write(".git/info/exclude", "")
    write(".gitignore", "helper.py\n")
    calls = [call("write", path="helper.py", content=FIXED), run("echo 'from helper import add' > calc.py")]
    result = one_shot(chat, plays(a=calls))
    assert result.returncode == 1 and ranking(result.stderr) == [("a", "failed")]
    assert "not in a fresh one" in result.stderr and "private: helper.py" in result.stderr


def test_a_copy_keeps_the_times_that_a_build_goes_by(chat, plays):
    os.utime("build/out.txt", (1e9, 1e9))
    check = "test calc.py -nt build/out.txt && test $(stat -c %Y build/out.txt) = 1000000000"
    assert ranking(compete(chat, plays(a=change("a + b")), check)) == [("a", "passed")]


def test_a_no_leaves_nothing_behind(chat, plays, repository, tmp_path):
    before = tree(repository)
    locked = "rm -r tests; mkdir -p x/y; touch x/y/z; chmod -R a-w x"
    screen = compete(chat, plays(a=[change("a + b"), run(locked)]), answers="n")
    assert "was not applied" in screen
    assert tree(repository) == before and empties(tmp_path / "scratch")


def test_a_kill_leaves_no_copy_behind(tmp_path):
    (tmp_path / "scratch").mkdir()
    program = (
        "import os, pathlib; from aia_plugins.workspace._shared.scratch import Scratch; "
        "scratch = Scratch(pathlib.Path('/nowhere')); print(scratch.folder, flush=True); "
        "os.kill(os.getpid(), 9)"
    )
    done = subprocess.run(
        f'TMPDIR={tmp_path}/scratch {PYTHON} -c "{program}"', shell=True, capture_output=True
    )
    assert b"/scratch/aia-copy-" in done.stdout and empties(tmp_path / "scratch")


def test_a_folder_that_became_a_link_brings_in_nothing_from_outside(chat, plays, write, tmp_path):
    write(tmp_path / "outside/test_calc.py", "private-word")
    result = one_shot(chat, plays(a=run(f"rm -r tests; ln -s {tmp_path}/outside tests")), "true")
    assert "deleted file" in result.stdout and "private-word" not in result.stdout


def test_an_applied_change_can_be_undone(chat, plays):
    compete(chat, plays(a=change("a + b")))
    chat.answer("y")
    chat.type("/undo")
    assert Path("calc.py").read_text() == BUGGY


def test_applying_needs_no_room_for_the_rest_of_the_workspace(chat, plays, repository):
    before = tree(repository)
    models = plays(
        a=[change("a + b"), run("mkdir -p new/deep; touch new/deep/x; rm -r tests; ln -s new tests")]
    )
    chat.start(models, sandbox__enabled=True, workspace__copy_mb=0)
    chat.answer("y", "y")
    assert "is applied" in chat.type(f"/compete {CHECK}", "fix it") and "cannot bring" not in chat.screen
    chat.type("/undo")
    assert tree(repository) == before


def test_a_key_is_hidden_in_every_copy(chat, plays, write):
    write("conf/.env", "private-word")
    compete(chat, plays(a=[change("a + b"), run("cat conf/.env")]), check="test ! -s conf/.env", answers="n")
    assert "private-word" not in tool_output(chat) and ranking(chat.screen) == [("a", "passed")]


@pytest.mark.parametrize("save", [True, False])
def test_it_is_never_applied_over_a_later_change(chat, plays, write, save):
    models = plays(a=[change("a + b"), call("write", path="new", content="")])
    session = chat.start(models, sandbox__enabled=True, save=save)

    async def ask(question):
        write("calc.py", "mine\n")
        return "y"

    session.screen.ask = ask
    session.screen.can_ask = True
    assert "Nothing is applied: calc.py has changed" in chat.type(f"/compete {CHECK}", "fix it")
    assert Path("calc.py").read_text() == "mine\n" and not Path("new").exists()
    assert "+    return a + b" in chat.type("/drafts")
    if save:
        assert "+    return a + b" in next(data_dir().glob("patches/*")).read_text()
        chat_id = session.service(SavedChats).id_of(session)
        chat.end()
        assert chat.command("--delete-session", chat_id).returncode == 0
    assert not list(data_dir().glob("patches/*"))


@pytest.mark.parametrize("content", [b"one\r\ntwo", b"caf\xe9\ntwo\n"])
def test_with_no_terminal_the_output_is_a_patch(chat, plays, write, content):
    write("my notes", content)
    others = [call("edit", path="my notes", old="two", new="2"), call("run", command="mv AGENTS.md new.md")]
    result = one_shot(chat, plays(a=[change("a + b"), *others]))
    assert result.returncode == 0 and Path("calc.py").read_text() == BUGGY
    plain_git("apply", input=result.stdout.encode())
    assert Path("my notes").read_bytes() == content.replace(b"two", b"2")
    assert Path("calc.py").read_text() == FIXED and Path("new.md").exists()


def test_the_patch_applies_in_the_subfolder_where_it_was_made(chat, plays, write, monkeypatch):
    write("package/calc.py", BUGGY)
    monkeypatch.chdir("package")
    plain_git("apply", input=one_shot(chat, plays(a=change("a + b"))).stdout.encode())
    assert Path("calc.py").read_text() == FIXED and Path("../calc.py").read_text() == BUGGY


def test_a_copy_is_at_the_workspaces_path_with_ignored_folders_of_its_own(chat, plays, repository):
    command = "pwd; cat build/out.txt .env; touch build/x && echo made; git log --oneline"
    compete(chat, plays(a=run(command)))
    output = tool_output(chat)
    assert f"{repository}\na built" in output and "made" in output and "Begin" in output
    assert "TOKEN" not in output and not Path("build/x").exists()


def test_when_nothing_passes_the_run_fails(chat, plays):
    result = one_shot(chat, plays(a=change("a * b")))
    assert result.returncode == 1 and "No attempt passed" in result.stderr


def test_too_little_room_costs_no_request(chat, plays, monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    assert "Set TMPDIR" in compete(chat, plays(a=change("a + b")))
    assert not chat.requests


def test_the_service_is_found_by_its_type_and_by_its_name(chat, asking):
    assert asking.service(Workspaces) is asking.service("workspace") is not None


def test_a_crew_that_cannot_edit_says_how_to_have_one_do_it(chat, repository):
    chat.start("a,b", workspace=True)
    assert "start your message with @tobor" in chat.type("fix it")
    assert "start your message" not in chat.type("fix it, I said")


def test_outside_a_workspace_a_crew_says_nothing_of_editing(chat):
    chat.start("a,b")
    assert "/compete" not in chat.type("hello there")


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
    assert tool_output(chat).startswith("No match")
    assert Path(".coverage").read_text() == "private-word"


def test_a_check_whose_failure_a_pipe_would_hide_is_refused(chat, plays):
    result = one_shot(chat, plays(first=change("a + b"), second=change("a * b")), f"{CHECK} | tail -3")
    assert "passes even if its tests fail" in result.stderr
    assert (result.returncode, chat.requests) == (1, [])


def test_after_a_stop_it_is_held_again_and_no_work_in_a_copy_counts_as_done(chat, plays):
    models = plays(a=change("a + b"), review=lambda request: HANG)
    assert "Nothing is applied" in compete(chat, models)
    assert "+    return a + b" in chat.type("/drafts")
    plays(a=change("a + b"))
    assert "Competing" in chat.type("/continue")
    assert not any("work_done" in seen(request) for request in chat.requests)
    assert Path("calc.py").read_text() == FIXED


def test_a_kill_at_the_offer_keeps_the_diff(bubblewrap, repository, server, terminal):
    edit = Reply(tool_calls=[("edit", {"path": "calc.py", "old": "a - b", "new": "a + b"})])
    server.script(edit, "Mended.")
    window = terminal(shell=f"echo $$ > ../pid; exec {AIA} --sandbox --chat")
    window.enter(f"/compete {CHECK}")
    window.send("fix it\r")
    window.until("Apply Tobor's change?")
    os.kill(int(Path("../pid").read_text()), signal.SIGKILL)
    window = terminal("--sandbox", "--continue")
    window.until("diff was not applied")
    [patch] = data_dir().glob("patches/*")
    plain_git("apply", "--check", patch)
    window.ready()
    window.send("/continue\r")
    window.until("Competing")


@pytest.mark.parametrize("stop", [stopped, killed])
def test_going_on_with_no_terminal_prints_a_patch_and_applies_nothing(chat, plays, stop):
    chat.start(plays(a=change("a + b"), review=lambda request: HANG), sandbox__enabled=True)
    chat.session.steer("keep it short")
    chat.type(f"/compete {CHECK}")
    stop(chat, "fix it")
    chat.end()
    plays(a=change("a + b"))
    result = chat.command("--sandbox", "--continue")
    assert result.stdout.startswith("diff --git") and Path("calc.py").read_text() == BUGGY
    assert "keep it short" in chat.requests[-1].messages[-1].text


def test_the_offer_stands_if_its_diff_cannot_be_kept(chat, plays):
    data_dir().mkdir(parents=True, exist_ok=True)
    (data_dir() / "patches").write_text("in the way")
    assert "is applied" in compete(chat, plays(a=change("a + b")))
