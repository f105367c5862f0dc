import json
import os
import random
import re
from pathlib import Path

import pytest

from aia import ProviderError, TooLong
from aia.testing import HANG, call
from support.crews import killed, seen, stopped
from support.projects import FIXED, PYTHON, plain_git, tree

FAULTY = (
    "def mean(values):\n    return sum(values) / 2\n"
    + "\n" * 8
    + "def first(values):\n    return values[1]\n"
)
CONFIRMED = {"reason": "I traced it.", "verdict": "confirmed"}
DISPUTED = {"reason": "A guard stops it.", "verdict": "disputed"}


def finding(title, path="stats.py", line=2, severity="medium"):
    return {
        "path": path,
        "line": line,
        "title": title,
        "details": f"All about {title}.",
        "severity": severity,
    }


@pytest.fixture
def play(chat, repository, write):
    """A faulty new file. Each keyword is a model with its findings, or with a function of its request."""
    write("stats.py", FAULTY)

    def script(groups=(), check=lambda request: CONFIRMED, **reviews):
        def reply(request):
            if request.robot == "Merger":
                if isinstance(groups, Exception):
                    return groups
                return {"groups": [{"fault": "One cause", "numbers": each} for each in groups]}
            if request.robot.startswith("Checker"):
                verdict = check(request)
                is_merged = isinstance(verdict, dict) and "`apart`" in seen(request)
                return {"apart": []} | verdict if is_merged else verdict
            review = reviews[request.model.name]
            return review(request) if callable(review) else {"findings": review}

        chat.model.default = reply
        return ",".join(reviews)

    return script


def audit(chat, models, *words):
    """The exit status and the data."""
    result = chat.command("-m", models, "--json", "--audit", *words)
    return result.returncode, json.loads(result.stdout)


def commit(message="More"):
    plain_git("add", "-A")
    plain_git("commit", "-m", message)


def reading(path):
    """A reviewer that reads one file and finds nothing."""
    return lambda request: (
        {"findings": []} if request.messages[-1].role == "tool" else call("read", path=path)
    )


# What is audited


def test_the_uncommitted_change_has_new_files_and_no_keys(chat, play, write, repository):
    write("calc.py", FIXED)
    write("deploy.pem", "private-word")
    write("logo.png", b"\0\1")
    before = tree(repository)
    status, data = audit(chat, play(a=[]), "look for races")
    [request] = chat.requests
    assert "    2 +    return a + b" in seen(request) and "   12 +    return values[1]" in seen(request)
    assert "look for races" in seen(request) and "Keep functions short." in request.system
    assert "private-word" not in seen(request) and all(tool.read_only for tool in request.tools)
    assert [each["path"] for each in data["left_out"]] == ["deploy.pem", "logo.png"]
    assert status == 0 and data["findings"] == []
    assert "No fault was found in `calc.py`, `stats.py`." in data["answer"]
    assert tree(repository) == before


def test_with_nothing_uncommitted_it_takes_the_last_commit(chat, play):
    commit("Add the mean")
    audit(chat, play(a=[]))
    assert "Add the mean" in seen(chat.requests[0]) and "return a - b" not in seen(chat.requests[0])


def test_the_file_that_takes_the_report_is_no_change(chat, play, write):
    commit("Add the mean")
    write("audit.json", "")
    _, data = audit(chat, play(a=[]))
    assert "Add the mean" in seen(chat.requests[0]) and data["left_out"] == []


def test_if_only_untracked_files_are_audited_it_says_so(chat, play):
    assert "For the last commit, name HEAD" in chat.command("-m", play(a=[]), "--audit").stderr


@pytest.mark.parametrize("revision", ["HEAD~1", "HEAD~2..HEAD~1", "HEAD~2...HEAD~1"])
def test_the_tools_read_the_revision_that_is_audited(chat, play, write, revision):
    commit()
    write("stats.py", "later = 1\n")
    commit()
    audit(chat, play(a=reading("stats.py")), revision)
    assert "sum(values)" in chat.requests[-1].messages[-1].text and "later" not in seen(chat.requests[-1])


def test_a_range_leaves_out_what_its_start_has_gained(chat, play, write):
    plain_git("switch", "-c", "topic")
    commit()
    plain_git("switch", "main")
    write("other.py", "elsewhere = 1\n")
    commit()
    plain_git("switch", "topic")
    audit(chat, play(a=[]), "main...")
    assert "sum(values)" in seen(chat.requests[0]) and "elsewhere" not in seen(chat.requests[0])


def test_the_rules_of_a_changed_files_folder_are_given(chat, play, write):
    write("tests/AGENTS.md", "Tests never sleep.")
    commit()
    write("tests/test_calc.py", "pass\n")
    audit(chat, play(a=[]))
    assert chat.requests[0].system.count("Tests never sleep.") == 1
    assert chat.requests[0].system.count("Keep functions short.") == 1


def test_a_file_that_has_just_been_ignored_stays_out(chat, play, write):
    write("local.json", "private-word")
    commit()
    write(".gitignore", "local.json\nbuild/\n.env\n")
    plain_git("rm", "--cached", "local.json")
    audit(chat, play(a=[]))
    assert "private-word" not in seen(chat.requests[0])


def test_lines_keep_their_numbers_whatever_gits_config(chat, play, write):
    commit()
    for setting in ("diff.suppressBlankEmpty", "diff.noprefix", "diff.mnemonicPrefix"):
        plain_git("config", setting, "true")
    write("stats.py", FAULTY.replace("[1]", "[2]"))
    audit(chat, play(a=[]))
    assert '<diff path="stats.py">' in seen(chat.requests[0])
    assert "   12 +    return values[2]" in seen(chat.requests[0])


@pytest.mark.parametrize("revision", [(), ("HEAD",)])
def test_text_that_git_takes_for_binary_is_audited(chat, play, write, revision):
    write("old.ps1", "one\r\ntwo\r\n".encode("utf-16"))
    write("gone.ps1", "bye\r\n".encode("utf-16"))
    write(".gitattributes", "calc.py -diff\n")
    commit()
    write("old.ps1", "one\r\nzwölf\r\n".encode("utf-16"))
    write("new.ps1", "fresh\r\n".encode("utf-16"))
    write("notes.txt", "-----BEGIN PRIVATE KEY-----\nprivate-word\n".encode("utf-16"))
    write("calc.py", FIXED)
    Path("gone.ps1").unlink()
    if revision:
        commit()
    _, data = audit(chat, play(a=[]), *revision)
    for line in ("      -two\n    2 +zwölf", "    1 +fresh", "      -bye", "    2 +    return a + b"):
        assert line in seen(chat.requests[0])
    assert [each["path"] for each in data["left_out"]] == ["notes.txt"]


def test_a_staged_version_that_is_not_audited_is_named(chat, play, write):
    commit()
    write("stats.py", "staged = 1\n")
    plain_git("add", "stats.py")
    write("stats.py", FAULTY)
    status, data = audit(chat, play(a=[]))
    assert status == 1 and "staged version" in data["error"] and not chat.requests
    write("stats.py", "mended = 1\n")
    assert "Not audited: `stats.py` (its staged version" in audit(chat, "a")[1]["answer"]


def test_before_the_first_commit_every_file_is_new(chat, write):
    plain_git("init")
    write("stats.py", FAULTY)
    chat.model.reply({"findings": []})
    assert audit(chat, "a")[0] == 0 and "+def mean" in seen(chat.requests[0])


def test_a_key_file_stays_out_under_a_new_name(chat, play, write):
    write("prod.env", "".join(f"TOKEN{n}=private-word\n" for n in range(9)))
    commit()
    plain_git("mv", "prod.env", "notes é.txt")
    write("notes é.txt", Path("notes é.txt").read_text() + "more\n")
    write("calc.py", FIXED)
    _, data = audit(chat, play(a=[]))
    assert "private-word" not in seen(chat.requests[0]) and data["left_out"][0]["path"] == "notes é.txt"


@pytest.mark.parametrize("path", [".env", "build/out.txt", "../outside"])
def test_a_reviewer_is_refused_what_would_need_a_question(chat, play, write, path):
    write("../outside", "private-word")
    audit(
        chat,
        play(a=reading(path)),
    )
    assert "not yours to read" in chat.requests[-1].messages[-1].text


def test_in_a_subfolder_the_rest_of_the_change_is_named(chat, play, write, monkeypatch):
    write("tests/test_calc.py", "pass\n")
    write("calc.py", FIXED)
    monkeypatch.chdir("tests")
    _, data = audit(chat, play(a=[finding("Blank", "test_calc.py", 1)]))
    assert [each["path"] for each in data["left_out"]] == ["../calc.py", "../stats.py"]
    assert data["findings"][0]["place_exists"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["HEAD..HEAD"], "nothing to audit"), (["mian..."], "not a commit"), (["a", "b"], "one revision")],
)
def test_a_bad_revision_costs_no_request(chat, play, words, message):
    result = chat.command("--audit", *words)
    assert result.returncode == 1 and message in result.stderr and not chat.requests


def test_outside_a_repository_it_says_so(chat):
    result = chat.command("--audit")
    assert result.returncode == 1 and "no Git repository" in result.stderr and not chat.requests


def test_a_huge_change_costs_no_request_until_the_limit_is_raised(chat, play, write, monkeypatch):
    write("vendor/lib/big.js", "x" * 1_200_000)
    result = chat.command("-m", play(a=[]), "--audit")
    assert result.returncode == 1 and not chat.requests
    assert "1.1 MB in vendor" in result.stderr and "audit.max_mb" in result.stderr
    monkeypatch.setenv("AIA_AUDIT__MAX_MB", "2")
    assert audit(chat, "a")[0] == 0


def test_uncommitted_work_on_top_of_a_range_is_named(chat, play, write):
    commit()
    write("calc.py", FIXED)
    write("new.py", "x = 1\n")
    _, data = audit(chat, play(a=[]), "HEAD~1..")
    assert data["left_out"] == [
        {"path": name, "reason": "its uncommitted edits"} for name in ("calc.py", "new.py")
    ]


def test_a_large_change_is_split_and_every_line_is_reviewed(chat, play, write):
    lines = [f"value_{n} = {n}" for n in range(6000)]
    write("big.py", "\n".join(lines[:5000]))
    write("small.py", "\n".join(lines[5000:]))
    taken = []

    def review(request):
        if len(request.messages[-1].text) > 20_000:
            return TooLong("Too long.")
        taken.extend(re.findall(r"\+(value_.*)", request.messages[-1].text))
        return {"findings": []}

    assert audit(chat, play(a=review))[0] == 0 and sorted(taken) == sorted(lines)


# Merging and checking


def test_findings_are_merged_checked_on_another_model_and_ordered(chat, play):
    models = play(
        a=[finding("Halves", severity="low"), finding("False alarm", severity="high")],
        b=[finding("Divides by two"), finding("Skips the first", line=12, severity="high")],
        groups=[[1, 3]],
        check=lambda request: DISPUTED if "False alarm" in seen(request) else CONFIRMED,
    )
    status, data = audit(chat, models)
    assert status == 3
    assert [
        (each["title"], each["status"], each["found_by"], each["checked_by"]) for each in data["findings"]
    ] == [
        ("Skips the first", "confirmed", ["b"], "a"),
        ("Divides by two", "confirmed", ["a", "b"], "a"),
        ("False alarm", "disputed", ["a"], "b"),
    ]
    assert "Halves" in data["answer"] and "### Disputed\n\n3. `stats.py:2` False alarm" in data["answer"]


@pytest.mark.parametrize("seed", range(6))
def test_no_finding_is_lost_whatever_the_merger_says(chat, play, seed):
    chance = random.Random(seed)
    groups = [[chance.randint(-1, 8) for _ in range(chance.randint(0, 4))] for _ in range(4)]
    reviews = {model: [finding(f"{model}{n}") for n in range(3)] for model in "ab"}
    _, data = audit(chat, play(groups=groups if seed else ProviderError("Down."), **reviews))
    titles = [claim["title"] for each in data["findings"] for claim in each["claims"]]
    assert sorted(titles) == ["a0", "a1", "a2", "b0", "b1", "b2"]
    assert all(title in data["answer"] for title in titles)


def test_a_checker_parts_what_was_wrongly_merged(chat, play):
    def check(request):
        return DISPUTED | {"apart": [1, 2, 9]} if "False alarm" in seen(request) else CONFIRMED

    models = play(a=[finding("False alarm")], b=[finding("Halves")], groups=[[1, 2]], check=check)
    status, data = audit(chat, models)
    found = [(each["title"], each["status"], each["found_by"]) for each in data["findings"]]
    assert status == 3 and found == [("Halves", "confirmed", ["b"]), ("False alarm", "disputed", ["a"])]


def test_a_finding_at_no_real_place_is_kept_and_marked(chat, play):
    places = [("b/stats.py", 2), ("stats.py", 99), ("gone.py", 1), ("/etc/passwd", 1), ("a\0b", 1)]
    _, data = audit(chat, play(a=[finding(f"At {n}", *place) for n, place in enumerate(places)]))
    assert {each["title"] for each in data["findings"] if each["place_exists"]} == {"At 0"}
    assert data["answer"].count("(no such place)") == 4


def down(request):
    return ProviderError("Down.")


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ({"a": [], "b": down}, 1),
        ({"a": down}, 1),
        ({"a": [finding("Halves")], "check": down}, 1),
        ({"a": [finding("Halves")], "b": down}, 3),
    ],
)
def test_a_failure_never_gives_a_clean_report(chat, play, script, status):
    result = chat.command("-m", play(**script), "--audit")
    assert result.returncode == status and "incomplete" in result.stdout and "No fault" not in result.stdout


def test_only_disputed_findings_give_a_clean_exit(chat, play):
    assert audit(chat, play(a=[finding("Halves")], check=lambda _: DISPUTED))[0] == 0


def test_in_a_chat_the_report_joins_the_conversation(chat, play):
    chat.start(play(a=[finding("Halves")]))
    chat.type("/audit look for slips")
    assert "look for slips" in seen(chat.requests[0])
    chat.model.reply("Fine.")
    chat.type("fix the first")
    assert "1. Halves" in seen(chat.requests[-1])


def test_a_crew_is_told_how_to_have_a_finding_fixed(chat, play):
    chat.start(play(a=[finding("Halves")], b=[]), workspace=True).interactive = True
    assert "@tobor fix the first" in chat.type("/audit")
    chat.model.reply("Fine.")
    chat.type("@tobor fix the first")
    assert "1. Halves" in seen(chat.requests[-1]) and "edit" in [
        tool.name for tool in chat.requests[-1].tools
    ]


def test_it_works_with_a_server_that_takes_no_schema(aia, server, repository, write):
    write("stats.py", FAULTY)
    server.replies.extend(
        [f"```json\n{json.dumps({'findings': [finding('Halves')]})}\n```", json.dumps(CONFIRMED)]
    )
    result = aia("-m", "claude-3-haiku-20240307", "--audit")
    assert result.returncode == 3, result.stderr
    assert all("JSON Schema" in request.prompt for request in server.requests)


# Reproducing


def prover(test="assert stats.mean([3]) == 3", old="/ 2", new="/ len(values)", name="t.py"):
    """A checker that writes a test and a fix, and confirms."""

    def check(request):
        if request.messages[-1].role == "tool":
            return CONFIRMED | {
                "command": f"{PYTHON} -S {name}",
                "test_files": [f"./{name}"],
                "inline_test": "",
            }
        written = call("write", path=name, content=f"import stats\n{test}\n")
        return [written, call("edit", path="stats.py", old=old, new=new)]

    return check


def test_a_finding_is_reproduced_in_a_copy(bubblewrap, chat, play, repository):
    before = tree(repository)
    status, data = audit(chat, play(a=[finding("Halves")], check=prover()), "--sandbox")
    [found] = data["findings"]
    assert status == 3 and found["status"] == "reproduced" and tree(repository) == before
    shown = found["reproduction"]
    assert (
        "AssertionError" in shown["failure"] and "+import stats" in shown["test"] and "len(" in shown["fix"]
    )


@pytest.mark.parametrize(
    ("check", "why"),
    [
        (prover(test="import no_such_module"), "fails with its fix too"),
        (prover(test="pass"), "passes without its fix"),
        (prover(old="not there"), "no fix"),
    ],
)
def test_a_test_and_a_fix_that_do_not_run_so_reproduce_nothing(bubblewrap, chat, play, check, why):
    [found] = audit(chat, play(a=[finding("Halves")], check=check), "--sandbox")[1]["findings"]
    assert found["status"] == "confirmed" and why in found["not_reproduced"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("values[1]\n", "values[1]\n\n\n{test}\n"), ("def first", "{test}\n\n\ndef first")],
)
def test_a_test_may_share_a_file_with_its_fix(bubblewrap, chat, play, old, new):
    test = "if __name__ == '__main__':\n    assert mean([3]) == 3"

    def check(request):
        if request.messages[-1].role == "tool":
            return CONFIRMED | {
                "command": f"{PYTHON} -S stats.py",
                "test_files": ["stats.py"],
                "inline_test": test,
            }
        edits = [(old, new.format(test=test)), ("/ 2", "/ len(values)")]
        return [call("edit", path="stats.py", old=old, new=new) for old, new in edits]

    [found] = audit(chat, play(a=[finding("Halves")], check=check), "--sandbox")[1]["findings"]
    shown = found["reproduction"]
    assert "+    assert mean" in shown["test"] and "len(" not in shown["test"]
    assert "len(" in shown["fix"] and "assert" not in shown["fix"]


def test_an_old_commit_is_reproduced_with_todays_ignored_files(bubblewrap, chat, play, write):
    commit()
    write("stats.py", "def mean(values):\n    return 3\n")
    check = prover(test="open('build/out.txt'); assert stats.mean([3]) == 3")
    [found] = audit(chat, play(a=[finding("Halves")], check=check), "--sandbox", "HEAD")[1]["findings"]
    assert found["status"] == "reproduced"


def test_two_fixes_to_one_file_are_applied_and_undone(bubblewrap, chat, play):
    second = prover("assert stats.first([7, 8]) == 7", "[1]", "[0]", "u.py")
    models = play(
        a=[finding("Halves"), finding("Skips", line=12)],
        check=lambda request: (second if "Skips" in seen(request) else prover())(request),
    )
    chat.start(models, sandbox__enabled=True).interactive = True
    chat.answer("y", "y", "y")
    chat.type("/audit")
    assert Path("stats.py").read_text() == FAULTY.replace("/ 2", "/ len(values)").replace("[1]", "[0]")
    assert Path("t.py").exists() and Path("u.py").exists()
    chat.type("/undo")
    assert Path("stats.py").read_text() == FAULTY and not Path("t.py").exists()


@pytest.fixture
def filtered(play, write):
    """A committed file whose Git filter keeps some of its lines out of the repository."""
    plain_git("config", "filter.strip.clean", "grep -v OUTPUT")
    write(".gitattributes", "*.nb filter=strip\n")
    write("a.nb", "cell\nOUTPUT private\n")
    commit()


def test_a_file_that_needs_its_filter_is_named_and_not_sent(chat, play, filtered, write):
    write("a.nb", "cell\nOUTPUT private\n")
    status, data = audit(chat, play(a=[]))
    assert status == 0 and "Audit of commit" in data["answer"]
    assert data["left_out"] == [{"path": "a.nb", "reason": "its Git filter is not run: stage any change"}]
    assert "+cell" in seen(chat.requests[0]) and "private" not in seen(chat.requests[0])


def test_a_staged_file_is_audited_as_its_filter_left_it(chat, play, filtered, write):
    write("a.nb", "new cell\nOUTPUT private\n")
    os.utime("a.nb", (1, 1))  # Git doubts a file that is as new as the index
    plain_git("add", "a.nb")
    assert audit(chat, play(a=[]))[1]["left_out"] == []
    assert "+new cell" in seen(chat.requests[0]) and "private" not in seen(chat.requests[0])


def test_uncommitted_work_in_a_submodule_is_named(chat, play, write):
    write("vendor/lib.py", "x = 1\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        plain_git("-C", "vendor", *words)
    plain_git("submodule", "add", "./vendor", "vendor")
    commit()
    assert audit(chat, play(a=[]))[1]["left_out"] == []
    write("vendor/lib.py", "x = 22\n")
    assert "Not audited: `vendor` (a submodule's uncommitted work" in audit(chat, "a")[1]["answer"]


@pytest.mark.parametrize(("index", "status"), [(".git/index", 1), (".git/index.lock", 0)])
def test_a_hook_passes_no_commit_whose_staged_version_goes_unread(
    chat, play, write, monkeypatch, index, status
):
    plain_git("add", "stats.py")
    write("stats.py", "mended = 1\n")
    monkeypatch.setenv("GIT_INDEX_FILE", index)  # the second is that of `git commit -a`
    done = chat.command("-m", play(a=[]), "--audit")
    assert (done.returncode, "would take stats.py as staged" in done.stderr) == (status, bool(status))


@pytest.mark.parametrize("stop", [stopped, killed])
@pytest.mark.parametrize("in_a_chat", [False, True])
def test_after_a_stop_the_same_audit_runs_again(chat, play, in_a_chat, stop):
    commit()
    chat.start(play(a=[finding("Halved")], check=lambda request: HANG))
    stop(chat, "/audit HEAD look for halves")
    chat.end()
    play(a=[finding("Halved")])
    chat.requests.clear()
    if in_a_chat:
        chat.start(None, **{"continue": True})
        assert "Findings: 1 confirmed." in chat.type("/continue")
    else:
        assert chat.command("--continue").returncode == 3
    assert "+def mean" in seen(chat.requests[0]) and "look for halves" in seen(chat.requests[0])


def test_a_stopped_audit_does_not_go_on_with_another_change(chat, play, write):
    commit()
    chat.start(play(a=[finding("Halved")], check=lambda request: HANG))
    stopped(chat, "/audit")
    chat.end()
    write("notes.txt", "todo\n")
    result = chat.command("--continue")
    assert result.returncode == 1 and "would now be of the uncommitted change" in result.stderr
