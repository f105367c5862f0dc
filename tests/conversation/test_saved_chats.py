import os
import re
import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from aia import Action, AiaError, Attachment, Finish, Member, ProviderError, Usage, data_dir, resolve
from aia.testing import HANG, call
from support.common import texts
from support.standin import OPENAI_KEY

FORMAT_1 = Path(__file__).with_name("format_1.db")


def database():
    return data_dir() / "chats.db"


def on_disk():
    return b"".join(file.read_bytes() for file in Path.home().rglob("*") if file.is_file())


def act(chat, flag, value=""):
    [action] = [action for action in chat.session.registry.all(Action) if flag in action.flags]
    return chat.run(resolve(action.run(chat.session, value))) or ""


def listed(chat, terms=""):
    """Each chat's id and line."""
    rows = (re.split(" {2,}", row, maxsplit=3) for row in act(chat, "--list-sessions", terms).splitlines())
    return [(row[0], row[3]) for row in rows]


def resume(chat, model=None, **settings):
    return chat.start(model, **{"continue": True}, **settings)


def write_role(name, text):
    role = Path.home() / ".prompts" / "roles" / f"{name}.md"
    role.parent.mkdir(parents=True, exist_ok=True)
    role.write_text(text)


def test_a_chat_ends_by_saying_how_to_continue_and_that_works(server, terminal, aia):
    first = terminal("--chat")
    first.enter("my name is Ada")
    first.send("\r")
    assert first.finish() == 0
    ending = re.search(r"Chat session ended.\n.*aia --resume (\w+) .*aia --continue", first.text)
    assert aia("--resume", ending[1], "one more thing", cwd="/").stdout == "OK\n"
    assert "You: one more thing" in terminal("--chat", "--resume", ending[1][:4]).enter("who am I?")
    assert [text for _, text in server.requests[-1].turns] == [
        "my name is Ada",
        "OK",
        "one more thing",
        "OK",
        "who am I?",
    ]
    assert aia("--list-sessions", "who", "ada").stdout.endswith("who am I?\n")
    assert aia("--delete-session", ending[1]).returncode == 0
    assert "no saved chat" in aia("--resume", ending[1], "hello again").stderr


def test_everything_comes_back(chat):
    write_role("tutor", "You teach.")
    write_role("judge", "You judge.")
    old = chat.start("a=judge,b", system_prompt="Be brief.", role="tutor")
    old.recruits = (Member("critic", "c", instructions="Find fault."),)
    old.attachments = (Attachment("a.png", "image/png", b"\x89PNG\0"),)
    signed = [call("echo", text="é\0😀"), Finish(echo={"signature": "abc"}), Usage(9, 8, 3, 2, 1)]
    chat.model.reply(signed, "B", "A", ["half", HANG])
    chat.type("/cp empty", "one", "/cp", "@critic two", "/cp branch", "/undo", "/clear --al")
    new = resume(chat)
    assert (new.transcript, new.checkpoints, new.crew) == (old.transcript, old.checkpoints, old.crew)
    assert [each._replace(seconds=0, id=0) for each in new.ledger] == [
        each._replace(seconds=0, id=0) for each in old.ledger
    ]
    chat.type("three")
    systems = {request.model.name: request.system for request in chat.requests[-2:]}
    assert systems["a"].startswith("Be brief.\n\nYou teach.\n\nYou judge.")
    assert systems["b"].startswith("Be brief.\n\nYou teach.") and "judge" not in systems["b"]


def test_the_command_line_beats_the_saved_chat_which_beats_the_environment(chat, monkeypatch):
    chat.start("llama", provider="ollama", system_prompt="Saved.")
    chat.type("one")
    monkeypatch.setenv("AIA_MODEL", "hosted")
    assert resume(chat).crew[0].model == "ollama/llama"
    resume(chat, "given")
    chat.type("two")
    assert (chat.requests[-1].model.name, chat.requests[-1].system) == ("given", "Saved.")
    assert texts(chat.requests[-1].messages) == ["one", "OK", "two"]
    chat.type("/clear --all")
    monkeypatch.setenv("AIA_PROMPTS__SYSTEM_PROMPT", "From the environment.")
    resume(chat)
    chat.type("three")
    assert (chat.requests[-1].system, texts(chat.requests[-1].messages)) == ("", ["three"])


def test_recruits_stay_unless_the_command_line_names_other_models(chat):
    chat.start("a")
    chat.type("one", "/add_recruit critic")
    assert [recruit.name for recruit in resume(chat, "a").recruits] == ["critic"]
    assert resume(chat, "b").recruits == () and "drops critic" in chat.screen


def test_a_run_that_gets_no_answer_leaves_the_saved_crew_alone(chat):
    chat.start("a")
    chat.type("one", "/add_recruit critic")
    chat.model.reply(ProviderError("No such model."))
    resume(chat, "misspelt")
    chat.type("two")
    assert [member.model for member in resume(chat).crew] == ["a", "a"]


def test_roles_are_found_again_from_another_directory(chat, tmp_path):
    Path("library/roles").mkdir(parents=True)
    Path("library/roles/tutor.md").write_text("You teach.")
    Path("judge.md").write_text("You judge.")
    (tmp_path / "judge.md").write_text("A namesake.")
    chat.start("a=./judge.md", role="tutor", prompts__dir="library")
    chat.type("one")
    os.chdir(tmp_path)
    chat.start(None, resume=listed(chat)[0][0])
    chat.type("two")
    assert chat.requests[-1].system == "You teach.\n\nYou judge."


def test_a_locked_file_holds_up_one_turn_and_loses_none(chat, monkeypatch):
    monkeypatch.setattr("aia_plugins.conversation.saved_chats.database.PATIENCE_SECONDS", 0.01)
    chat.type("one")
    with closing(sqlite3.connect(database())) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "database is locked" in chat.type("two")
    chat.end()
    assert texts(resume(chat).transcript)[::2] == ["one", "two"]


def test_continue_takes_the_latest_chat_of_this_directory(chat, tmp_path):
    here = os.getcwd()
    for place, line in ((here, "older"), (here, "latest"), (tmp_path, "elsewhere")):
        os.chdir(place)
        chat.start()
        chat.type(line)
    os.chdir(here)
    assert resume(chat).transcript[0].text == "latest"
    os.chdir(Path.home())
    with pytest.raises(AiaError, match="no saved chat in this directory"):
        resume(chat)
    with pytest.raises(AiaError, match="no saved chat ''"):
        chat.start(resume="")


def test_two_runs_that_continue_one_chat_both_keep_their_turns(server, chat, aia):
    chat.start("gpt-4o-mini")
    chat.type("one", "/cp")
    aia("--continue", "from the other run")
    forked = re.search(
        r"Another run went on with chat (\w+), so this one is now saved as (\w+)", chat.type("two")
    )
    assert texts(chat.start(resume=forked[1]).transcript)[::2] == ["one", "from the other run"]
    assert texts(chat.start(resume=forked[2]).transcript)[::2] == ["one", "two"]
    assert len(chat.session.checkpoints) == 1


def test_a_save_writes_only_what_is_new(chat):
    chat.type("one", "/cp", "two", "/cp", "/restore 1", "three")
    resume(chat)
    chat.type("/cp", "four")
    with closing(sqlite3.connect(database())) as db:
        counts = [
            db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("messages", "requests")
        ]
    assert counts == [8, 4]


@pytest.mark.parametrize(
    ("terms", "lines"),
    [
        ("", ["東京の天気はどうですか", "Sorting in C++ and foo_bar", "A café in Zürich?"]),
        ("CAFE", ["A café in Zürich?"]),
        ("sprün zurich", ["Try Sprüngli, by the lake."]),
        ("café sorting", []),
        ("c++", ["Sorting in C++ and foo_bar"]),
        ("foo_bar", ["Sorting in C++ and foo_bar"]),
        ("天気", ["東京の天気はどうですか"]),
        ("needle", ["…hay hay hay hay hay needle ␛[2J"]),
        ('"a OR', []),
        ("NEAR( * ' % \udcff", []),
    ],
)
def test_a_search_shows_the_matching_line_and_takes_its_terms_as_text(chat, terms, lines):
    chat.model.reply("Yes.\nTry Sprüngli, by the lake.", "hay " * 50 + "needle \x1b[2J")
    for line in ("A café in Zürich?", "Sorting in C++ and foo_bar", "東京の天気はどうですか"):
        chat.start()
        chat.type(line)
    assert [line for _, line in listed(chat, terms)] == lines


def test_deleting_leaves_no_trace_even_while_another_chat_has_the_file_open(chat, aia):
    chat.model.default = lambda request: request.messages[-1].text.upper()
    for number in range(12):
        chat.start()
        word = "xylophagous" if number == 5 else "ordinary"
        chat.session.attachments = (Attachment(f"{word}.png", "image/png", word.encode() * 900),)
        chat.type(*(f"{word}{turn} " * 40 * turn for turn in range(1, 5)), "/undo", f"/cp {word}")
    [(doomed, _)] = listed(chat, "xylophagous")
    with pytest.raises(AiaError, match="whole id"):
        act(chat, "--delete-session", doomed[:6])
    assert aia("--delete-session", doomed).returncode == 0
    assert b"ylophag" not in on_disk().lower()
    chat.type("ordinary again")
    assert len(listed(chat, "ordinary")) == 11 and len(resume(chat).transcript) == 8


def test_a_chat_deleted_while_it_runs_is_not_written_again(chat):
    chat.type("xylophagous")
    act(chat, "--delete-session", listed(chat)[0][0])
    assert "was deleted" in chat.type("two")
    chat.type("three")
    chat.end()
    assert b"ylophag" not in on_disk() and "--resume" not in chat.screen


def test_no_save_writes_nothing(server, terminal, scratch_home):
    chat = terminal("--chat", "--no-save")
    chat.enter("a private matter")
    chat.enter("/checkpoint")
    chat.send("exit\r")
    assert chat.finish() == 0 and "--resume" not in chat.text
    assert not data_dir().exists() and b"private matter" not in on_disk()


def test_no_save_can_continue_a_chat_without_adding_to_it(chat):
    chat.type("one")
    resume(chat, save=False)
    chat.type("two")
    assert texts(chat.requests[-1].messages) == ["one", "OK", "two"]
    assert len(resume(chat).transcript) == 2


def test_looking_and_empty_chats_make_no_file(chat):
    chat.type("/cp", "/model other")
    assert listed(chat) == listed(chat, "word") == []
    assert not database().exists()


def test_the_files_are_private_and_hold_no_key(server, chat):
    chat.start(system_prompt=OPENAI_KEY).recruits = (Member("critic", "c", instructions=OPENAI_KEY),)
    chat.model.reply([call("echo", text=OPENAI_KEY), Finish(echo={"thinking": OPENAI_KEY})], OPENAI_KEY)
    chat.type("x" * 185 + f" {OPENAI_KEY}", f"/cp {OPENAI_KEY}")
    assert b"standin" not in on_disk() and b"[secret]" in on_disk()
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in data_dir().iterdir()}
    assert modes == {"chats.db": 0o600, "chats.db-wal": 0o600, "chats.db-shm": 0o600}


def test_the_first_format_still_opens(chat):
    data_dir().mkdir(parents=True)
    shutil.copy(FORMAT_1, database())
    [(chat_id, line)] = listed(chat, "lighthouse")
    session = chat.start(None, resume=chat_id)
    assert line == "Describe this lighthouse."
    assert [member.model for member in session.crew] == ["gpt-4o-mini", "claude-haiku-4-5", "gpt-4o"]
    assert session.recruits == (Member("critic", "gpt-4o", instructions="Find fault."),)
    assert session.transcript[0].attachments == (Attachment("photo.png", "image/png", b"\x89PNG\r\n"),)
    assert session.transcript[1].tool_calls[0][1:] == ("echo", '{"text": "red and white"}')
    assert session.transcript[1].echo == {"signature": "abc"}
    assert [(name, len(transcript)) for name, transcript in session.checkpoints] == [("seen", 5)]
    assert session.ledger[0].usage == Usage(900, 80, 300, 200, 10)
    chat.type("/restore seen", "thanks")
    assert chat.requests[-1].system.startswith("Be brief.")
    assert texts(resume(chat).transcript)[2:6] == ["red and white", "It is striped.", "It is tall.", "thanks"]


def test_a_newer_format_is_refused_untouched(chat):
    chat.type("one")
    chat.end()
    with closing(sqlite3.connect(database())) as db:
        db.execute("PRAGMA user_version = 4")
    before = database().read_bytes()
    shown = chat.type("two", "three")
    assert shown.count("OK\n") == 2 and shown.count("newer version of AIA") == 1
    for refused in (lambda: listed(chat), lambda: act(chat, "--delete-session", "a"), lambda: resume(chat)):
        with pytest.raises(AiaError, match="newer version"):
            refused()
    assert database().read_bytes() == before and os.listdir(data_dir()) == ["chats.db"]


def test_a_damaged_file_is_named_kept_and_stops_no_answer(chat):
    data_dir().mkdir(parents=True)
    database().write_text("not a database " * 100)
    shown = chat.type("one")
    assert shown.endswith("OK\n") and f"Cannot save the chat in {database()}" in shown
    assert database().read_text() == "not a database " * 100


def test_a_turn_that_found_the_disk_full_is_saved_with_the_next(chat):
    chat.type("one")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path(f"{database()}-wal").stat().st_size, limits[1]))
    try:
        shown = chat.type("two")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert shown.endswith("OK\n") and "Cannot save the chat" in shown
    chat.type("three")
    assert texts(resume(chat).transcript)[::2] == ["one", "two", "three"]
    assert len(chat.session.ledger) == 3
