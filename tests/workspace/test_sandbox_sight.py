"""An ordinary project works in the sandbox, and what is private stays out of sight in all that is mounted."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from aia.testing import call
from aia_plugins.workspace.workspace.links import covering
from support.projects import PYTHON, plain_git

KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{'A' * 64}\nprivate-word\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\npublic-word\n"


@pytest.fixture
def run(sandboxed, use):
    return lambda command: use(call("run", command=command))


@pytest.fixture
def programs(scratch_home, repository, monkeypatch):
    folder = scratch_home / ".local/bin"
    folder.mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


def test_a_refusal_gives_the_remedy(chat, programs, write):
    write(programs / "bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied'; exit 1").chmod(
        0o755
    )
    result = chat.command("--sandbox", "say hello")
    assert (
        result.returncode
        and "Permission denied" in result.stderr
        and "bwrap-userns-restrict" in result.stderr
    )


def test_a_package_sees_the_rest_of_its_repository(bubblewrap, chat, repository, use, write, monkeypatch):
    write("common/fixture.key", "public-word")
    plain_git("add", ".")
    write("common/deploy", KEY)
    plain_git("config", "remote.origin.url", "https://me:private-word@localhost/x.git")
    monkeypatch.chdir("tests")
    chat.start(sandbox__enabled=True)
    output = use(
        call("run", command="touch a ../b; git log --oneline; cat ../{calc.py,.env,common/*,.git/config}")
    )
    assert (
        all(text in output for text in ("Begin", "def add", "public-word")) and "private-word" not in output
    )
    assert "read as empty: ../.env, ../.git/config, ../common/deploy]" in output
    assert Path("a").exists() and not Path("../b").exists()


def test_a_repository_of_the_home_folder_is_not_shown(
    bubblewrap, chat, scratch_home, use, write, monkeypatch
):
    write(scratch_home / "AGENTS.md", "private-word")
    plain_git("init", scratch_home)
    monkeypatch.chdir(write(scratch_home / "project/a", "").parent)
    chat.start(sandbox__enabled=True)
    use(call("run", command="cat ../AGENTS.md"))
    assert "private-word" not in repr(chat.requests[-1])


def test_tmp_lasts_for_the_chat_and_no_longer(chat, run, use):
    run("echo kept > /tmp/note")
    assert run("cat /tmp/note").endswith("kept\n")
    chat.start(sandbox__enabled=True)
    assert "No such file" in use(call("run", command="cat /tmp/note"))


def test_what_is_hidden_is_named_once(run, write):
    write(os.fsdecode(b"caf\xe9.key"), "private-word")
    assert "read as empty: .env, caf?.key]" in run("true")
    assert run("true") == "[exit status 0]\n"


def test_committed_fixtures_and_certificates_can_be_read(run, write):
    write(".env.test", "public-word\n")
    write("tests/.env.local", "harmless\n")
    plain_git("add", ".")
    write("tests/.env.local", "private-word\n")
    Path("ca.pem").symlink_to(write("ca.crt", CERTIFICATE))
    write("both.pem", CERTIFICATE + KEY)
    write("node_modules/tls/test.key", "public-word\n")
    write("node_modules/tls/.env", "private-word\n")
    output = run("cat .env.test tests/.env.local ca.pem both.pem node_modules/tls/{test.key,.env}")
    assert output.count("public-word") == 3 and "private-word" not in output


def test_a_key_is_not_shown_because_a_command_added_it_to_a_repository(run, write):
    write("conf/.env", "private-word")
    run("cd conf && git init && git add -f .env")
    assert "private-word" not in run("cat conf/.env")


def test_a_key_file_of_the_chats_own_is_seen_until_the_user_fills_it_in(chat, run, use, write):
    run("echo PORT=1 > tests/.env")
    chat.answer("y")
    use(call("write", path="tests/made.key", content="KEY=2\n"))
    assert run("cat tests/.env tests/made.key").endswith("PORT=1\nKEY=2\n")
    write("tests/.env", "TOKEN=private-word\n")
    assert "private-word" not in run("cat tests/.env")


def test_keys_are_hidden_in_the_folders_that_are_mounted(chat, programs, run, scratch_home, write):
    chat.session.settings.set("sandbox.read", [str(write(scratch_home / "data/.env", "private-word").parent)])
    write(scratch_home / ".nvm/etc/.npmrc", "private-word")
    run("true")
    write(programs / "deep/deploy", KEY)
    output = run("cd; cat data/.env .nvm/etc/.npmrc .local/bin/deep/deploy")
    assert output.startswith("[exit status 0]") and "private-word" not in output
    assert f"{programs}/deep/deploy" in output


def test_a_key_file_that_the_user_names_is_seen(chat, run):
    chat.session.settings.set("sandbox.read", [".env"])
    assert "private-word" in run("cat .env")


def test_sockets_are_covered_in_the_folders_that_are_mounted(programs, run, monkeypatch):
    folders = [programs, Path(".git").resolve(), Path("tests").resolve()]
    with ExitStack() as stack:
        for folder in folders:
            server = stack.enter_context(socket.socket(socket.AF_UNIX))
            with monkeypatch.context() as moved:
                moved.chdir(folder)
                server.bind("own.sock")
            server.listen()
        code = "import socket; print('error', socket.socket(socket.AF_UNIX).connect_ex('own.sock'))"
        output = run("; ".join(f'cd {folder} && {PYTHON} -c "{code}"' for folder in folders))
    assert output.count("\nerror ") == 3 and "error 0" not in output


def test_the_setting_hides_more(chat, programs, run, use, write):
    for name in ("data/customers.csv", "tests/dump.sql", "local.json", programs / "login"):
        write(name, "private-word")
    chat.session.settings.set("sandbox.hide", ["data/", "*.sql", "./local.json", "~/.local/bin/log*"])
    run("mv data d; mv tests t")
    output = run("cat */*.csv */*.sql local.json ~/.local/bin/login")
    assert "private-word" not in output + use(call("search", pattern="private"))
    assert "Declined read" in use(call("read", path="data/customers.csv"))


def test_a_tool_with_an_environment_of_its_own_runs(programs, run, scratch_home, write):
    home = scratch_home / ".local/share/pipx/venvs/lint"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    write(next(home.glob("lib/*/site-packages")) / "lint.py", "print('linted')")
    write(home / "bin/lint", f"#!{home}/bin/python\nimport lint").chmod(0o755)
    (programs / "lint").symlink_to(home / "bin/lint")
    (programs / "notes").symlink_to(write(scratch_home / "notes", "private-word"))
    output = run("lint; cat ~/.local/bin/notes")
    assert "linted" in output and "private-word" not in output


def test_a_file_that_is_linked_outside_is_read_only_but_caches_can_be_made(run, scratch_home, write):
    stored = [write(scratch_home / f"store/{number}", "as installed") for number in range(40)]
    for path in stored:
        write(f"node_modules/.pnpm/p{path.name}/other", "")
        os.link(path, f"node_modules/.pnpm/p{path.name}/index.js")
    os.link("calc.py", "twin.py")
    output = run("echo x | tee node_modules/.pnpm/*/index.js twin.py; mkdir node_modules/.cache")
    assert {path.read_text() for path in stored} == {"as installed"}
    assert Path("node_modules/.cache").is_dir() and Path("calc.py").read_text() == "x\n"
    assert "hard-linked to files outside: node_modules/.pnpm]" in output


def test_linked_files_take_few_mounts():
    packages = [f".venv/lib/site-packages/p{number}/m{each}.py" for number in range(50) for each in range(20)]
    modules = [f"web/node_modules/p{number}/lib/index.js" for number in range(30)]
    expected = [
        ".venv/lib/site-packages",
        "src/a.py",
        *(name.removesuffix("/lib/index.js") for name in modules),
    ]
    assert covering([*packages, *modules, "src/a.py"]) == sorted(expected)
