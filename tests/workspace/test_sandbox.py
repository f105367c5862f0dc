import os
import socket
from pathlib import Path

import pytest

from aia import config_dir
from aia.testing import call
from support.projects import FIXED, PYTEST, PYTHON, plain_git, tree


@pytest.fixture
def run(sandboxed, use):
    return lambda command: use(call("run", command=command))


def test_with_no_bubblewrap_it_refuses(chat, repository, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = chat.command("--sandbox", "say hello")
    assert result.returncode and "apt install bubblewrap" in result.stderr
    assert not chat.requests


def test_a_fix_is_made_and_tested_unasked(sandboxed, use):
    fix = call("write", path="calc.py", content=FIXED)
    result = use(call("read", path="calc.py"), fix, call("run", command=PYTEST))
    assert "1 passed" in result


def test_files_outside_cannot_be_read(run, scratch_home, tmp_path, write):
    paths = [write(folder / "notes", "private-word") for folder in (scratch_home, tmp_path, config_dir())]
    Path("link").symlink_to(paths[0])
    assert "private-word" not in run(f"cat link {' '.join(map(str, paths))}")


def test_only_the_workspace_is_written(run, scratch_home, tmp_path, write, monkeypatch):
    programs = write("venv/bin/python", "").parent.resolve()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{programs}")
    run(f"touch made ../made {scratch_home}/made .git/made venv/bin/made; mv .git gone")
    assert list(tmp_path.rglob("made")) == [Path.cwd() / "made"]
    assert Path(".git/HEAD").exists()


def test_keys_are_out_of_sight(run, write, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "private-word")
    write("build/deep/server.pem", "private-word")
    assert "private-word" not in run("env; cat .env build/deep/server.pem; mv .env x; cat x")
    assert "private-word" in Path(".env").read_text()


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_the_tests_own_server_cannot_be_reached(run, family):
    with socket.socket(family) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else "own.sock")
        server.listen()
        server.setblocking(False)
        code = f"import socket; socket.socket({family.value}).connect({server.getsockname()!r})"
        assert "Error: [Errno" in run(f'{PYTHON} -c "{code}"')
        with pytest.raises(BlockingIOError):
            server.accept()


def test_path_toolchains_and_chosen_folders_are_seen(chat, run, scratch_home, write, monkeypatch):
    names = ["bin/a", ".nvm/b", "data/c", ".cargo/credentials.toml", "notes"]
    for name in names:
        write(scratch_home / name, f"<{name}>")
    monkeypatch.setenv("PATH", f"{scratch_home}/bin:{scratch_home}:{os.environ['PATH']}")
    chat.session.settings.set("sandbox.read", ["~/data"])
    output = run(f"cd; cat {' '.join(names)}")
    assert [name for name in names if f"<{name}>" in output] == names[:3]


def test_aias_own_folders_are_never_seen(chat, run, scratch_home, write):
    write(config_dir() / "keys", "private-word")
    write(scratch_home / "notes", "chosen")
    chat.session.settings.set("sandbox.read", ["~"])
    output = run(f"cat ~/notes {config_dir()}/keys")
    assert "chosen" in output and "private-word" not in output


def test_what_a_command_changed_is_undone(chat, repository, run):
    before = tree(repository)
    run(
        "echo more >> calc.py; chmod +x AGENTS.md; rm -r tests build; touch tests; mkdir n; ln -s calc.py n/l"
    )
    assert "+more" in chat.type("/diff")
    chat.answer("y")
    chat.type("/undo")
    assert tree(repository) == before


@pytest.mark.parametrize(
    "command", ["touch conf/CACHEDIR.TAG", "touch conf/pyvenv.cfg", "mv conf node_modules", "chmod 111 conf"]
)
def test_a_key_stays_hidden_whatever_its_folder_comes_to_look_like(run, write, command):
    write("conf/.env", "private-word")
    run(command)
    assert "private-word" not in run("cat conf/.env node_modules/.env")
    os.chmod("conf", 0o755)


def test_a_change_shows_even_in_a_folder_that_is_marked_as_a_cache(chat, run):
    run("touch tests/CACHEDIR.TAG; echo more >> tests/test_calc.py")
    assert "+more" in chat.type("/diff")


def test_git_works_without_the_login_in_its_config(run):
    plain_git("config", "remote.origin.url", "https://me:private-word@localhost/x.git")
    output = run("cat .git/config; git log --oneline")
    assert "Begin" in output and "private-word" not in output


def test_git_works_in_a_linked_worktree(bubblewrap, chat, repository, use, tmp_path, monkeypatch):
    plain_git("config", "remote.origin.url", "https://me:private-word@localhost/x.git")
    plain_git("worktree", "add", tmp_path / "linked")
    monkeypatch.chdir(tmp_path / "linked")
    chat.start(sandbox__enabled=True)
    command = f"git log --oneline; cd {repository}; cat .env .git/config; touch .git/made"
    output = use(call("run", command=command))
    assert "Begin" in output and "private-word" not in output and "Read-only" in output


def test_a_git_file_does_not_show_another_repository(
    bubblewrap, chat, repository, use, tmp_path, monkeypatch
):
    plain_git("worktree", "add", tmp_path / "linked")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/.git").write_text((tmp_path / "linked/.git").read_text())
    monkeypatch.chdir(tmp_path / "other")
    chat.start(sandbox__enabled=True)
    assert "not a git repository" in use(call("run", command="git log"))


def test_a_submodules_login_is_hidden(run, write):
    write(".git/modules/vendor/lib/config", "url = https://me:private-word@localhost/x.git")
    assert run("cat .git/modules/vendor/lib/config").endswith(".git/modules/vendor/lib/config]\n")


def test_a_submodule_as_the_workspace_has_its_history(
    bubblewrap, chat, repository, use, tmp_path, monkeypatch
):
    plain_git("init", tmp_path / "outer")
    monkeypatch.chdir(tmp_path / "outer")
    plain_git("-c", "protocol.file.allow=always", "submodule", "add", repository, "inner")
    monkeypatch.chdir("inner")
    chat.start(sandbox__enabled=True)
    output = use(call("run", command="git log --oneline; touch $(git rev-parse --git-dir)/made"))
    assert "Begin" in output and "Read-only" in output
