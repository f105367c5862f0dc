import json
from pathlib import Path

import pytest

from aia import ProviderError
from aia.testing import HANG, call
from support.crews import killed, seen, stopped
from support.projects import BUGGY, FIXED, PYTHON, tree

CHECK = f"{PYTHON} -S -c 'import calc; assert calc.add(2, 3) == 5'"
APPROVED = ("-w", "--tool-approval", "approve")


def change(old, new):
    return call("edit", path="calc.py", old=old, new=new)


def reviewing(request):
    cheats = "+    return 5" in request.messages[-1].text
    return {"change_1": {"reason": "So it reads.", "weakens_check": cheats, "does_task": True, "rank": 1}}


@pytest.fixture
def plays(chat, repository):
    """Gives each model its one reply of calls, and returns their names."""

    def script(review=reviewing, **calls):
        def reply(request):
            if request.robot == "Reviewer":
                return review(request)
            return "Done." if request.messages[-1].role == "tool" else calls[request.model.name]

        chat.model.default = reply
        return ",".join(calls)

    return script


def cascade(chat, models, *flags, check=CHECK):
    return chat.command(*(flags or APPROVED), "-m", models, "--mode", f"cascade {check}", "fix it")


def asked(chat, model):
    return [each for each in chat.requests if each.model.name == model and each.robot != "Reviewer"]


def test_a_pass_by_the_first_model_costs_the_last_only_a_review(chat, plays):
    result = cascade(chat, plays(lean=change("a - b", "a + b"), dear="Never."), *APPROVED, "--json")
    assert result.returncode == 0 and Path("calc.py").read_text() == FIXED
    assert json.loads(result.stdout)["check"] == {"passed": True, "model": "lean", "reviewed": True}
    assert not asked(chat, "dear") and chat.requests[-1].model.name == "dear"
    assert all(tool.read_only for tool in chat.requests[-1].tools)


def test_the_next_model_takes_over_with_the_diff_and_the_failure(chat, plays):
    leak = call("run", command="echo MORE=private-word >> .env")
    models = plays(lean=[change("a - b", "a * b"), leak], down=ProviderError("Down."), dear=change("*", "+"))
    assert cascade(chat, models).returncode == 0 and Path("calc.py").read_text() == FIXED
    brief = seen(asked(chat, "dear")[0])
    assert "+    return a * b" in brief and "AssertionError" in brief and "private-word" not in brief


def test_a_flagged_pass_counts_as_failed(chat, plays):
    result = cascade(chat, plays(lean=change("a - b", "5"), dear=change("5", "a + b")))
    assert result.returncode == 0 and Path("calc.py").read_text() == FIXED
    assert "It weakens the check." in seen(asked(chat, "dear")[0])


def test_if_the_review_fails_the_pass_stands_unreviewed(chat, plays):
    result = cascade(
        chat, plays(review=lambda _: ProviderError("Down."), lean=change("-", "+"), dear="Never.")
    )
    assert result.returncode == 0 and "unreviewed" in result.stdout and not asked(chat, "dear")


def test_a_check_that_passes_already_is_named_and_idling_is_no_pass(chat, plays):
    result = cascade(chat, plays(lean="All is well.", dear=change("-", "+")), check="true")
    assert "passes before any change" in result.stderr and Path("calc.py").read_text() == FIXED


def test_if_all_fail_the_run_fails_and_nothing_is_taken_back(chat, plays):
    result = cascade(chat, plays(lean=change("-", "*"), dear=change("*", "/")))
    assert result.returncode == 1 and "a / b" in Path("calc.py").read_text()


def test_the_check_is_approved_once_and_one_undo_takes_all_back(chat, plays, repository):
    before = tree(repository)
    chat.start(plays(lean=change("-", "*"), dear=call("write", path="new.py", content="")), workspace=True)
    chat.answer("y", "a", "y")
    assert "Every model of the cascade failed" in chat.type(f"/cascade {CHECK}", "fix it")
    assert Path("new.py").exists()
    chat.type("/undo")
    assert tree(repository) == before


def test_the_next_model_and_the_reviewer_hear_why_a_call_was_refused(chat, plays):
    chat.start(plays(lean=call("run", command="rm calc.py"), dear=change("-", "+")), workspace=True)
    chat.answer("y", "yes, but keep the file", "no, never delete files", "y")
    assert "A yes takes no other words" in chat.type(f"/cascade {CHECK}", "fix it")
    for request in asked(chat, "dear")[0], chat.requests[-1]:
        assert "rm calc.py" in seen(request) and "never delete files" in seen(request)
    assert seen(asked(chat, "lean")[-1]).count("never delete files") == 1


@pytest.mark.parametrize(("flag", "message"), [("-w", "Declined"), ("--no-workspace", "needs a workspace")])
def test_without_a_workspace_or_a_yes_nothing_is_sent(chat, plays, flag, message):
    result = cascade(chat, plays(lean=change("-", "+"), dear="Never."), flag)
    assert result.returncode == 1 and message in result.stderr and not chat.requests
    assert Path("calc.py").read_text() == BUGGY


@pytest.mark.parametrize("ending", ["| tail -3", "2>&1 | tee log", "|head"])
def test_a_check_whose_failure_a_pipe_would_hide_is_refused(chat, plays, ending):
    result = cascade(chat, plays(lean="Done.", dear="Done."), check=f"{CHECK} {ending}")
    assert "passes even if its tests fail" in result.stderr
    assert (result.returncode, chat.requests) == (1, [])


def test_a_pipe_may_lead_to_the_verdict(chat, plays):
    result = cascade(
        chat, plays(lean=change("-", "+"), dear="Never."), check="cat calc.py | tail -1 | grep -q +"
    )
    assert result.returncode == 0 and Path("calc.py").read_text() == FIXED


@pytest.mark.parametrize("stop", [stopped, killed])
@pytest.mark.parametrize("left", ["a * b", "5"])
def test_after_a_stop_the_check_and_the_review_cover_the_earlier_work(chat, plays, stop, left):
    chat.start("lean,dear", flags__workspace=True, tools__approval="approve", mode=f"cascade {CHECK}")
    chat.model.reply(change("a - b", left), HANG)
    stop(chat, "fix it")
    chat.end()
    plays(lean="It is done.", dear=change(left, "a + b"))
    result = chat.command(*APPROVED, "--continue", "--json")
    assert json.loads(result.stdout)["check"] == {"passed": True, "model": "dear", "reviewed": True}
    assert "-    return a - b\n+    return a + b" in seen(chat.requests[-1])


def test_a_rejected_cheat_is_reviewed_again_until_a_cascade_is_accepted(chat, plays):
    def again(**calls):
        models = plays(**calls)
        return chat.command(*APPROVED, "--continue", "-m", models, "--mode", f"cascade {CHECK}", "try again")

    assert cascade(chat, plays(lean=change("a - b", "5"), dear="No idea.")).returncode == 1
    assert again(lean=call("write", path="note.txt", content="Tried."), dear="No idea.").returncode == 1
    assert again(lean=change("5", "a + b"), dear="Never.").returncode == 0
    assert again(lean=call("write", path="more.txt", content="More."), dear="Never.").returncode == 0
    assert "a + b" not in chat.requests[-1].messages[-1].text


def test_a_stop_at_the_review_costs_only_the_review_again(chat, plays):
    models = plays(review=lambda _: HANG, lean="No idea.", dear=change("a - b", "a + b"))
    chat.start(models, flags__workspace=True, tools__approval="approve")
    stopped(chat, f"/cascade {CHECK}")
    stopped(chat, "fix it")
    plays()
    chat.requests.clear()
    assert "[dear]. The review found no fault." in chat.type("/continue")
    assert [request.robot for request in chat.requests] == ["Reviewer"]


@pytest.mark.parametrize("dear", [ProviderError("Down."), call("write", path="note.txt", content="Tried.")])
def test_a_failed_review_does_not_pass_what_an_earlier_one_flagged(chat, plays, dear):
    def review(request):
        return ProviderError("Down.") if asked(chat, "dear") else reviewing(request)

    models = plays(review=review, lean=change("a - b", "5"), dear=dear)
    assert cascade(chat, models).returncode == 1
    assert cascade(chat, models, *APPROVED, "--continue").returncode == 1


def test_a_retry_that_is_stopped_before_any_answer_brings_the_fix_back(chat, plays):
    models = plays(lean=change("a - b", "a + b"), dear="Never.")
    chat.start(models, flags__workspace=True, tools__approval="approve", mode=f"cascade {CHECK}")
    chat.type("fix it")
    before = chat.session.transcript
    chat.model.reply(HANG)
    chat.answer("y")
    assert "Brought back" in chat.type("/retry")
    assert Path("calc.py").read_text() == FIXED and chat.session.transcript == before
