"""/diff, /undo and /redo after commands, and what the record keeps on disk."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from aia import Message, data_dir
from aia.testing import HANG, call
from support.projects import BUGGY, FIXED, tree

FIX = call("edit", path="calc.py", old="a - b", new="a + b")
KEY = "-----BEGIN {}-----\n{}\n".format("RSA PRIVATE KEY", "decoy" * 12)
BIG = 11 * 2**20


@pytest.fixture
def run(trusting, use):
    return lambda *commands: use(*(call("run", command=each) for each in commands))


@pytest.fixture
def undo(chat):
    def agreed():
        async def yes(question):
            asked.append(question)
            return "y"

        asked = []
        chat.session.screen.ask = yes
        return chat.type("/undo") + "\n".join(asked)

    return agreed


def stored(folder=None):
    files = (folder or data_dir() / "changes").rglob("*")
    return b"".join(path.read_bytes() for path in files if path.is_file())


def modes(folder):
    return {path: path.lstat().st_mode for path in tree(folder)}


@pytest.mark.parametrize(
    "command",
    [
        "echo more >> calc.py; chmod +x AGENTS.md; mkdir n; ln -s calc.py n/l",
        "rm -r tests build empty; touch tests",
        "rm calc.py; mkdir calc.py; echo x > calc.py/x",
        "mv tests moved; ln -s moved tests",
        "chmod 500 tests; chmod 600 calc.py",
        "mkdir -p node_modules/x __pycache__; touch node_modules/x/y __pycache__/z",
        r"""echo x > "$(printf 'caf\351 \nx')" || touch 'no such name here'""",
    ],
)
def test_what_a_command_did_is_undone_and_redone(chat, repository, run, undo, command):
    Path("empty").mkdir(0o700)
    before = tree(repository), modes(repository)
    run(command)
    after = tree(repository), modes(repository)
    assert before != after
    for _ in range(2):
        assert "changed no file" not in chat.type("/diff")
        undo()
        assert (tree(repository), modes(repository)) == before
        assert "changed no file" in chat.type("/diff")
        chat.type("/redo")
        assert (tree(repository), modes(repository)) == after


def test_what_is_in_the_way_is_moved_to_a_folder_that_is_named(run, undo):
    run("echo mine > notes.md")
    said = next(line for line in undo().splitlines() if line.startswith("Moved aside: notes.md."))
    assert "30 days" in said and Path(said.split(" in ")[-1], "notes.md").read_text() == "mine\n"


def test_a_restored_file_is_newer_than_what_was_built_from_it(run, undo):
    os.utime("calc.py", (0, 0))
    run("echo >> calc.py")
    built = Path("calc.py").stat().st_mtime_ns
    undo()
    assert Path("calc.py").stat().st_mtime_ns >= built


def test_the_only_copy_of_a_large_file_stays(chat, run, undo, write):
    write("data.csv", bytes(BIG))
    run("echo >> calc.py; gzip -1 data.csv")
    assert chat.screen.index("data.csv (over 10 MB)") < chat.screen.index("← run")
    assert "deleted data.csv" in chat.type("/diff")
    assert "all that is left of those: data.csv.gz" in undo()
    assert Path("data.csv.gz").exists() and Path("calc.py").read_text() == BUGGY


def test_what_is_not_kept_is_named_before_the_question(chat, asking, use):
    chat.answer("n")
    use(call("run", command="rm .env"))
    assert chat.screen.index(".env (holds keys)") < chat.screen.index("Allow it?")


def test_a_removed_environment_comes_back_with_its_certificates(chat, run, undo, write):
    write(".venv/certifi/cacert.pem", "-----BEGIN CERTIFICATE-----\n")
    write("ca/cacert.pem", f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n")
    run("rm -r .venv ca")
    assert "ca/cacert.pem (holds keys)" in undo()
    assert Path(".venv/certifi/cacert.pem").exists()


def test_a_large_new_file_goes_aside_and_comes_back(chat, run, undo):
    run(f"head -c {BIG} /dev/zero | tee big > calc.py")
    undo()
    assert not Path("big").exists() and Path("calc.py").read_text() == BUGGY
    chat.type("/redo")
    assert Path("big").stat().st_size == Path("calc.py").stat().st_size == BIG


def test_a_repository_that_moved_is_left_whole(run, undo, write):
    write("inner/.git/HEAD", "x")
    write("inner/a", "a")
    run("mv inner other")
    assert "inner/.git (a repository)" in undo()
    assert Path("other/.git/HEAD").exists() and Path("other/a").exists()


def test_ignored_files_give_way_when_room_is_short(chat, run, undo, write):
    chat.session.settings.set("workspace.copy_mb", 0.05)
    for n in range(60):
        write(f"build/{n}", "x" * 1000)
    run("true")
    write("thesis.md", "words\n" * 5000)
    run("echo > thesis.md")
    assert "build/ (" in chat.screen and "past workspace.copy_mb" in chat.screen
    undo()
    assert Path("thesis.md").read_text() == "words\n" * 5000


def test_many_files_are_named_by_their_folder(chat, run, undo):
    run("echo more >> calc.py; mkdir build/o; cd build/o; touch $(seq 40)")
    diff = chat.type("/diff")
    assert "+more" in diff and "created build/o/ (40 files)" in diff and "build/o/7" not in diff
    assert "remove build/o/ (40 files)" in undo()


def test_a_save_between_two_commands_is_what_comes_back(chat, trusting, undo, write):
    def save_then_delete(request):
        chat.session.state("workspace.record", None)._thread.submit(int).result()  # the last walk is over
        write("calc.py", "mine\n")
        return call("run", command="rm calc.py")

    chat.model.reply(call("run", command="echo >> calc.py"), save_then_delete, "Done.")
    chat.type("go")
    assert "since your own change" in undo()
    assert Path("calc.py").read_text() == "mine\n"


@pytest.mark.parametrize(
    "later",
    [call("run", command="git checkout -q calc.py"), call("run", command="rm calc.py"), FIX],
)
def test_a_save_during_a_command_outlasts_what_the_turn_does_next(chat, trusting, use, undo, later):
    use(call("run", command="echo '# mine' >> calc.py"), later)  # to AIA, the user's save looks the same
    for said in (chat.type("/diff"), undo()):
        folder = next(line for line in said.splitlines() if "while one ran" in line).split(" in ")[-1]
        assert Path(folder, "calc.py.~1~").read_text() == f"{BUGGY}# mine\n"
    assert Path("calc.py").read_text() == BUGGY


def test_ignored_files_leave_room_for_versions_of_the_others(chat, run):
    chat.session.settings.set("workspace.copy_mb", 0.05)
    run(*["head -c 9000 /dev/urandom > build/out.txt"] * 9, "seq 3000 > notes", "rm notes")
    assert "no more versions in between of ignored files" in chat.screen
    kept = sorted(path.name for path in data_dir().glob("changes/*/between/**/*~"))
    assert kept == ["notes.~1~", "out.txt.~1~", "out.txt.~2~"]


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("git -c user.name=a -c user.email=a@example.com commit -qm x --allow-empty", "commits or branches"),
        ("git rm -q --cached calc.py", "staged files"),
        ("git config a.b c; mkdir -p .git/hooks; touch .git/hooks/pre-commit", "config, hooks"),
    ],
)
def test_what_a_command_did_to_the_repository_is_named(chat, run, undo, command, parts):
    run("touch calc.py; git status")
    assert ".git" not in chat.type("/diff")
    run(command)
    assert f"changed .git ({parts})" in chat.type("/diff")
    assert f"changed .git ({parts}), and that stays" in undo()


def test_a_new_cache_is_named_and_does_not_bury_the_diff(chat, run):
    run("echo more >> calc.py; echo again >> build/out.txt; echo cached > build/cache")
    diff = chat.type("/diff")
    assert "+more" in diff and "again" in diff and "created build/cache" in diff and "cached" not in diff


def test_redo_brings_back_the_files_after_an_exit(chat, repository, run, undo):
    run(f"echo >> calc.py; head -c {BIG} /dev/zero > big")
    after = tree(repository)
    undo()
    chat.start(**{"continue": True})
    chat.type("/redo")
    assert tree(repository) == after


def test_undo_follows_no_link_in_a_parent_folder(run, undo, tmp_path):
    run("rm tests/test_calc.py")
    Path("tests").rmdir()
    (tmp_path / "outside").mkdir()
    Path("tests").symlink_to(tmp_path / "outside")
    assert "a link has taken the place" in undo()
    assert not any((tmp_path / "outside").iterdir())


def test_a_turn_that_was_stopped_and_continued_is_undone_in_two_steps(chat, repository, trusting, undo):
    before = tree(repository)
    chat.model.reply(FIX, HANG, call("run", command="rm AGENTS.md"), "Done.")
    chat.type("fix it", "/continue")
    assert "Another /undo" in undo()
    assert Path("AGENTS.md").exists() and Path("calc.py").read_text() == FIXED
    undo()
    assert tree(repository) == before


def test_redo_leaves_a_file_that_changed_after_the_undo(chat, run, undo, write):
    run("echo >> calc.py")
    undo()
    write("calc.py", "mine\n")
    assert "calc.py has a later change" in chat.type("/redo")
    assert Path("calc.py").read_text() == "mine\n"


def test_hard_links_change_together_both_ways(chat, trusting, use, undo):
    os.link("calc.py", "twin.py")
    use(FIX)
    assert Path("twin.py").read_text() == FIXED
    undo()
    assert Path("twin.py").read_text() == BUGGY and Path("twin.py").samefile("calc.py")


def test_an_edit_does_not_reach_a_hard_link_outside(trusting, use, tmp_path):
    os.link("calc.py", tmp_path / "store")
    assert "keeps the old text" in use(FIX)
    assert (tmp_path / "store").read_text() == BUGGY and Path("calc.py").read_text() == FIXED


# On disk


def test_no_key_is_stored_and_undo_leaves_key_files(trusting, use, undo, write):
    write("deploy", KEY)
    write("spare", KEY)
    use(
        call("read", path="deploy"),
        call("write", path="deploy", content="gone\n"),
        call("run", command="cp spare copied; cp .env .env.local"),
    )
    assert "deploy (holds keys)" in undo()
    assert Path("copied").exists() and Path(".env.local").exists()
    assert b"decoy" not in stored() and b"TOKEN" not in stored()


def test_only_what_changed_outlasts_the_chat(chat, run):
    run("echo version-$((3 * 11)) > calc.py")
    chat.end()
    assert BUGGY.encode() in stored() and b"version-33" in stored()
    assert b"Keep functions short" not in stored()


def test_the_record_is_private(run, undo):
    run("echo >> calc.py")
    folder = data_dir() / "changes"
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])


def test_without_saving_the_record_ends_with_the_chat(chat, repository, use, undo, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    chat.start(workspace=True, tools__approval="approve", save=False)
    use(call("run", command="echo >> calc.py"))
    assert "until AIA exits" in undo() and Path("calc.py").read_text() == BUGGY
    chat.end()
    assert not (data_dir() / "changes").exists() and not os.listdir(tempfile.tempdir)


def test_the_oldest_turns_go_when_room_is_short_and_undo_says_so(chat, run, undo):
    chat.session.settings.set("workspace.keep_mb", 1.5)
    for name in "abc":
        run(f"head -c 600000 /dev/urandom > {name}")
    assert "no longer covers the files of 1 earlier turn" in chat.screen
    undo()
    undo()
    assert "no longer kept" in undo()
    assert [Path(name).exists() for name in "abc"] == [True, False, False]


def test_the_folder_may_be_emptied_during_a_chat(chat, run, undo):
    run("touch a")
    shutil.rmtree(data_dir() / "changes")
    run("echo >> calc.py")
    undo()
    assert Path("calc.py").read_text() == BUGGY


def test_a_record_that_cannot_be_written_is_a_warning(chat, run, write):
    write(data_dir() / "changes", "in the way")
    run("touch made")
    assert Path("made").exists() and "their record failed" in chat.screen


def test_a_damaged_journal_is_a_warning(chat, run):
    run("touch made")
    chat.end()
    next(data_dir().glob("changes/*/journal.db")).write_text("damaged" * 100)
    result = chat.command("--continue", "go on")
    assert "their record failed" in result.stderr and result.returncode == 0


def test_changes_that_version_0_2_recorded_are_undone(chat, write, undo):
    """The fixture is as that release wrote it, but for the folder's name."""
    recorded = Path(__file__).with_name("changes_0.2.json").read_text()
    write(data_dir() / "changes/1000.000000.json", recorded.replace("/project", str(Path.cwd())))
    write("calc.py", FIXED).chmod(0o644)
    write("docs/new/a.md", "a\n").chmod(0o644)
    Path("link").symlink_to("calc.py")
    turn = (Message("user", "fix it", time=1000.0), Message("assistant", "Done."))
    chat.run(chat.session.rewind(turn, "resume"))
    assert "+    return a + b" in chat.type("/diff")
    undo()
    assert {str(path): path.read_text() for path in Path().iterdir()} == {
        "calc.py": BUGGY,
        "old.txt": "old\n",
    }


# With plugins

FORMATTER = """
from aia import Guard, hookimpl

def tidy(session, use, result):
    if use.tool.name in ("edit", "write"):
        path = session.folder / use.arguments["path"]
        path.write_text(path.read_text().replace("  +  ", " + "))

@hookimpl
def aia_guards():
    return [Guard(after_tool=tidy)]
"""

BUFFERS = """
from aia import Service, TextFiles, hookimpl

class Buffers:
    async def read(self, session, path):
        return path.read_text() + ("# unsaved\\n" if "a - b" in path.read_text() else "")

    async def write(self, session, path, text):
        path.write_text(text.upper())
        return True

@hookimpl
def aia_services():
    return [Service(TextFiles, Buffers())]
"""

FAILING_MODE = """
from aia import AiaError, Mode, hookimpl

async def work(turn):
    await turn.chief.ask(turn.prompt)
    raise AiaError("It broke.")

@hookimpl
def aia_modes():
    return [Mode("brittle", "Fails", work)]
"""


def test_a_formatter_breaks_neither_the_next_edit_nor_undo(chat, trusting, use, undo):
    chat.drop_in("formatter", FORMATTER)
    untidy = call("edit", path="calc.py", old="a - b", new="a  +  b")
    again = call("edit", path="calc.py", old="a + b", new="b  +  a")
    assert use(call("read", path="calc.py"), untidy, again) == "Changed calc.py."
    assert "+    return b + a" in chat.type("/diff")
    undo()
    assert Path("calc.py").read_text() == BUGGY


def test_a_plugin_can_stand_in_for_the_disk(chat, trusting, use, undo):
    chat.drop_in("buffers", BUFFERS)
    assert "# unsaved" in use(call("read", path="calc.py"))
    use(FIX)
    assert Path("calc.py").read_text() == f"{FIXED}# unsaved\n".upper()
    undo()
    assert Path("calc.py").read_text() == f"{BUGGY}# unsaved\n"


def test_a_mode_that_fails_after_a_private_edit_is_undone(chat, trusting, undo):
    chat.drop_in("brittle", FAILING_MODE)
    chat.model.reply(FIX, "Done.")
    assert "It broke" in chat.type("/brittle", "fix it")
    assert Path("calc.py").read_text() == FIXED
    undo()
    assert Path("calc.py").read_text() == BUGGY


def test_each_session_has_the_workspace_of_its_folder(chat, trusting, tmp_path):
    async def work(name):
        (tmp_path / name).mkdir()
        async with trusting.child(folder=tmp_path / name) as child:
            child.scripted = trusting.scripted
            chat.model.reply(call("write", path="a", content=name), call("run", command="cp a b"), "Done.")
            await child.ask("go")

    for name in ("one", "two"):
        chat.run(work(name))
        assert (tmp_path / name / "b").read_text() == name
    assert "changed no file" in chat.type("/diff")
