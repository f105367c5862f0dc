import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from aia.testing import call
from aia_plugins.workspace.workspace import rules
from aia_plugins.workspace.workspace.folder import Workspace


@pytest.fixture
def passes(chat, use):
    """Whether a command runs with nobody to ask."""
    return lambda command: "Declined run" not in use(call("run", command=command))


@pytest.fixture
def always(chat, asking, use):
    def answer(command):
        chat.answer("a")
        assert "Declined" not in use(call("run", command=command))

    return answer


@pytest.mark.parametrize("rule", ["always", "setting"])
def test_a_rule_passes_nothing_that_rides_along(chat, repository, use, passes, rule):
    chat.start(workspace=True, workspace__allow=["echo"] * (rule == "setting"))
    if rule == "always":
        chat.answer("a")
        use(call("run", command="echo -n"))
    assert use(call("run", command="echo 'a; b'")) == "[exit status 0]\na; b\n"
    riders = [
        *(f"echo a{join}touch x" for join in ("; ", " && ", " || ", " | ", "\n", " & ", " |& ")),
        *("echo $(touch x)", 'echo "`touch x`"', "echo a > x", "echo a >/dev/nullx", "echo <(touch x)"),
        *("echo \\'; touch x #'", "echoes", "echo a | tail calc.py", "echo a | head -3 .env"),
    ]
    assert not list(filter(passes, riders))


def test_a_compound_command_runs_if_each_part_would(chat, repository, use, passes):
    chat.start(workspace=True, workspace__allow=["ls", "echo"])
    assert use(call("run", command="cd tests && ls 2>&1 | tail -3")) == "[exit status 0]\ntest_calc.py\n"
    assert passes("cd tests && ls >/dev/null && cd .. && ls nothing 2>/dev/null || echo no; ls | head -n 1")


def test_cd_stays_in_the_workspace(chat, repository, scratch_home, passes):
    chat.start(workspace=True, workspace__allow=["ls"])
    Path("link").symlink_to(scratch_home)
    moves = [
        "cd ..",
        "cd",
        "cd ~",
        "cd -",
        "cd /",
        "cd link",
        "cd l*",
        "cd .git",
        "cd gone; cd ..",
        "ls | cd tests",
    ]
    assert not [move for move in moves if passes(f"{move} && ls")]
    assert not passes("cd tests")


def test_cdpath_does_not_lead_cd_elsewhere(chat, repository, scratch_home, use, write, monkeypatch):
    write(scratch_home / "tests/other", "")
    monkeypatch.setenv("CDPATH", str(scratch_home))
    chat.start(workspace=True, workspace__allow=["ls"])
    assert use(call("run", command="cd tests && ls")) == "[exit status 0]\ntest_calc.py\n"


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("pytest -q tests/a.py", "`pytest …`"),
        ("cd tests && pytest -q 2>&1 | tail -3", "`pytest …`"),
        ("ruff check . && python -m pytest -q", "`ruff check …` and `python -m pytest …`"),
        ("CI=1 uv run pytest -x", "`CI=1 uv run pytest …`"),
        ("python calc.py --help", "exactly `python calc.py --help`"),
        (".venv/bin/python -m pytest -x", "`.venv/bin/python -m pytest …`"),
        ("npm run test -- -t adds", "`npm run test …`"),
        ("psql -c 'select 1'", "exactly `psql -c 'select 1'`"),
        ("terraform plan", "exactly `terraform plan`"),
        ("make test", "exactly `make test`"),
        ("lsof -i", "exactly `lsof -i`"),
        ("grep -rn x .", "exactly `grep -rn x .`"),
        ("git status --short", "exactly `git status --short`"),
        ("git push", "exactly `git push`"),
        ("uv run --with x y", "exactly `uv run --with x y`"),
        ("python -c 'print(1)'", "exactly `python -c 'print(1)'`"),
        ("rm build", "exactly `rm build`"),
        ("cat ../notes", "exactly `cat ../notes`"),
        ("pytest > x", "yes or no"),
    ],
)
def test_the_question_says_what_always_covers(chat, asking, use, command, offer):
    chat.answer("n")
    use(call("run", command=command))
    assert f"$ {command}\n" in chat.screen and f"{offer} [" in chat.screen


def test_always_covers_each_part_and_rules_add_up(always, passes):
    always("cd tests && ls -l | wc -l")
    always("echo -n")
    assert passes("ls tests/*.py && echo done | wc -c")


def test_always_for_a_removal_covers_only_that_removal(always, passes):
    always("rm -rf 'o*t'")
    assert passes("rm -rf 'o*t'")
    others = ["rm -rf 'o*t' ../other", "rm -rf 'o*t' tests", "rm -rf o*t", "cd tests && rm -rf 'o*t'"]
    assert not list(filter(passes, others))


def test_always_for_a_program_that_obeys_its_input_covers_only_that_input(always, passes):
    always("echo gone | xargs rm -f")
    assert passes("echo gone | xargs rm -f")
    assert not passes("echo calc.py | xargs rm -f")


def test_always_reaches_nothing_that_read_would_ask_about(always, passes, scratch_home, write):
    Path("link").symlink_to(write(scratch_home / "notes", "private-word"))
    always("cat -n calc.py")
    assert passes("cat tests/*.py ./AGENTS.md")
    outside = ["../home/notes", "~/notes", str(scratch_home / "notes"), "link", "l*", "-flink", "--from=../x"]
    private = [".env", ".e*", "'.env'", "build/out.txt", ".git/config", "'a ../x'"]
    assert not [word for word in outside + private if passes(f"cat {word}")]


def test_always_for_grep_covers_only_files_that_are_named(always, passes):
    always("grep -n add calc.py")
    assert passes("grep -i -A2 def tests/*.py")
    options = ["-r x .", "-inR x", "x . --recursive", "--rec x", "-d recurse x .", "--directories=recurse x"]
    assert not [words for words in options if passes(f"grep {words}")]
    Path("-r").touch()
    assert not passes("grep x . ?r")


GOOD = [
    "ok",
    "ok a",
    "ok 'a;b'",
    'ok "a b"',
    "cd in",
    "cd ..",
    "cd gone",
    "tail -1",
    "ok 2>&1",
    "ok >/dev/null",
]
JOINS = [" && ", " || ", "; ", " | ", ";", "&&"]
ODD = [
    *"'\"`\\$(){}<>&|;#!*~=[] \n\t\r",
    *(
        " bad",
        "bad ",
        "$(bad)",
        "$'",
        "<<",
        ">x",
        ">&",
        " 2>&1",
        ">/dev/null",
        "a[",
        "cd ",
        " ..",
        " out",
        "head ",
    ),
]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_what_the_rules_pass_runs_only_allowed_programs_in_real_bash(chat, repository, tmp_path, write):
    workspace = Workspace(chat.start(workspace=True, workspace__allow=["ok"]), repository)
    Path("in").mkdir()
    Path("out").symlink_to(tmp_path)
    chance = random.Random(7)
    commands = set()
    for _ in range(3500):
        parts = chance.choices(GOOD, k=chance.randint(1, 4))
        command = parts[0] + "".join(chance.choice(JOINS) + part for part in parts[1:])
        for odd in chance.choices(ODD, k=chance.randint(0, 3)):
            place = chance.randint(0, len(command))
            command = command[:place] + odd + command[place:]
        commands.add(command)
    passed = sorted(command for command in commands if rules.judge(workspace, command).allowed)
    # With no PATH, bash reports every other program, and it takes the same text for a command as with -c.
    script = """
        exec 9>&1
        PATH=/nowhere
        command_not_found_handle() { echo "RAN $*" >&9; }
        ok() { [[ $(pwd -P)/ == "$ROOT"/* ]] || echo "LEFT $PWD" >&9; echo ran >&9; (( RANDOM % 2 )); }
        tail() { [[ $* =~ ^(-[0-9]+)?$ ]] || echo "READ $*" >&9; }
        head() { tail "$@"; }
        while IFS= read -rd '' command; do (eval -- "$command") </dev/null >/dev/null 2>&9; done
    """
    before = sorted(tmp_path.rglob("*"))
    environment = os.environ | {"ROOT": str(workspace.root), "LC_ALL": "C"}
    given = "".join(f"{command}\0" for command in passed).encode()
    said = subprocess.run(["bash", "-c", script], input=given, env=environment, capture_output=True).stdout
    lines = said.decode().splitlines()
    assert len(passed) > 250 and lines.count("ran") > 250
    assert not [line for line in lines if line != "ran" and ": cd: " not in line]
    assert sorted(tmp_path.rglob("*")) == before
