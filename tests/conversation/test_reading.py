"""Whatever was said can be read and resumed, and nothing else is kept."""

import json
import re
import tempfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia import Action, AiaError, Source, data_dir
from support.common import texts

STEPS = [
    *["message"] * 4,
    "/twice",
    "/undo",
    "/retry",
    "/clear",
    "/compact",
    "/checkpoint",
    "/restore 1",
    "/fork",
    "/model a",
    "/model b,c",
    "/add critic",
    "/config model_switch_history replay",
    "/config model_switch_history clean",
    "/config save false",
    "/config save true",
    "resume",
]


def resume(chat, words=None, **given):
    return chat.start(None, **({"resume": words} if words else {"continue": True}), **given)


def shown(chat, *words):
    return json.loads(chat.command("--show", *words, "--json").stdout)


def listed(chat, *terms):
    return json.loads(chat.command("--list-sessions", *terms, "--json").stdout)


def on_disk():
    return b"".join(file.read_bytes() for file in data_dir().glob("*"))


def everything_readable(chat):
    actions = {flag: action.run for action in chat.session.registry.all(Action) for flag in action.flags}
    start = len(chat.stdout)
    for line in actions["--list-sessions"](chat.session, "").splitlines():
        actions["--show"](chat.session, line.split()[0])
    return set(re.findall(r"\bmark\d+\b", chat.stdout[start:]))


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(STEPS), min_size=8, max_size=25))
def test_after_any_directives_all_that_was_saved_can_be_read(chat, monkeypatch, tmp_path, steps):
    chat.end()
    monkeypatch.setenv("XDG_DATA_HOME", tempfile.mkdtemp(dir=tmp_path))
    marks = (f"mark{number}" for number in range(10_000))
    chat.model.default = lambda _: next(marks)
    chat.start("a")
    chat.type(first := next(marks))
    saved = {first}
    private = False
    for step in steps:
        earlier = set(texts(chat.session.transcript))
        if step == "resume":
            resume(chat)
        else:
            chat.type(next(marks) if step == "message" else step)
        private |= not chat.session.settings["flags.save"]
        if chat.session.settings["flags.save"] and (step == "message" or not private):
            new = set(texts(chat.session.transcript)) - earlier
            saved |= set(re.findall(r"mark\d+", " ".join(new)))
    assert saved <= everything_readable(chat)


def test_show_prints_the_latest_chat_as_markdown(chat):
    chat.command("an older one")
    chat.model.reply(["It is **tall**.", Source("https://example.com/a", "A page")])
    chat.command("how tall?")
    blocks = chat.command("--show").stdout.split("\n\n")
    assert blocks[2:] == [
        "## You",
        "how tall?",
        "## Tobor [test-model]",
        "It is **tall**.",
        "Sources:\n- A page (https://example.com/a)\n",
    ]


def test_show_draws_on_a_terminal(server, terminal, aia):
    server.script("It is **tall**.\x1b[2J")
    aia("how tall?")
    window = terminal("--show")
    assert window.finish() == 0
    assert "how tall?" in window.text and "It is tall.␛[2J" in window.text


def test_show_with_nothing_saved_says_so(chat):
    result = chat.command("--show")
    assert (result.returncode, result.stderr) == (1, "Error: There are no saved chats.\n")


def test_show_has_what_a_summary_replaced(chat):
    chat.model.reply("first", "THE GIST")
    chat.type("one", "/model other")
    record = shown(chat)
    assert [message["text"] for message in record["messages"][:2]] == ["one", "first"]
    assert record["messages"][2]["summary"] and record["branches"] == []


def test_a_summary_can_be_undone_after_a_resume(chat):
    chat.type("one", "/compact")
    resume(chat)
    chat.type("/undo")
    assert texts(chat.session.transcript) == ["one", "OK"]


def test_what_was_undone_is_a_branch_that_can_be_resumed(chat):
    chat.type("one", "two", "/undo", "three")
    [branch] = shown(chat)["branches"]
    assert [message["text"] for message in branch["messages"]] == ["two", "OK"]
    assert texts(resume(chat, branch["id"]).transcript)[::2] == ["one", "two"]


def test_a_branch_that_does_not_exist_is_named(chat):
    chat.type("one", "/name plan")
    assert "has no branch 2" in chat.command("--resume", "plan:2", "go on").stderr


@pytest.mark.parametrize("line", ["/clear", "/new"])
def test_clear_starts_a_new_saved_chat(chat, line):
    chat.type("one", line, "two")
    new, old = listed(chat)
    assert texts(resume(chat, old["id"]).transcript) == ["one", "OK"]
    assert texts(resume(chat, new["id"]).transcript) == ["two", "OK"]


def test_continue_does_not_bring_back_what_was_cleared(chat):
    chat.type("one", "/clear")
    assert resume(chat).transcript == ()


def test_continue_names_the_chat_that_it_took(chat):
    chat.command("a nightly job")
    result = chat.command("--continue", "and then?")
    assert result.stderr == f"Continuing chat {listed(chat)[0]['id']} (a nightly job), with 2 messages.\n"


def test_opening_a_chat_does_not_change_it(chat):
    chat.command("a first question")
    before = listed(chat)
    resume(chat)
    chat.type("/review")
    chat.end()
    assert listed(chat) == before


def test_a_name_finds_its_chat(chat):
    chat.type("/name Trip to Zürich", "one")
    chat.start()
    chat.type("another")
    assert texts(resume(chat, "trip to ZÜRICH").transcript) == ["one", "OK"]
    assert [each["name"] for each in listed(chat, "zurich")] == ["Trip to Zürich"]


def test_a_name_belongs_to_one_chat(chat):
    assert "is named 'plan' already" in chat.type("one", "/name plan", "/new", "two", "/name plan")


def test_a_chat_that_is_not_saved_takes_no_name(chat):
    chat.start(save=False)
    assert "not being saved" in chat.type("one", "/name plan")


def test_a_fork_leaves_the_original_as_it_was(chat):
    chat.type("one", "/cp", "/name first", "/fork second", "two")
    assert texts(resume(chat, "first").transcript)[::2] == ["one"]
    assert texts(resume(chat, "second").transcript)[::2] == ["one", "two"]
    assert len(chat.session.checkpoints) == 1


def test_resume_with_no_id_opens_a_picker(server, terminal, chat):
    chat.start("gpt-4o-mini")
    chat.type("about lighthouses", "/new", "about harbours")
    chat.end()
    window = terminal("--resume")
    window.until("about harbours")
    window.send("lighth\r")
    window.until("You: about lighthouses")


def test_resume_with_no_id_and_no_terminal_says_what_it_needs(chat):
    chat.command("a first question")
    assert "needs a chat's id or name" in chat.command("--resume", input="go on").stderr


def test_one_shot_runs_do_not_crowd_a_chat_out_of_the_list(chat, terminal):
    chat.type("the real chat")
    for number in range(35):
        child = chat.session.child()
        chat.run(child.ask(f"run {number}"))
        chat.run(child.close())
    window = terminal("--list-sessions", rows=50)
    window.finish()
    assert "the real chat" in window.text and "run 34" in window.text and "30 of 36" in window.text


def test_each_chat_knows_its_origin(chat):
    chat.command("a first question")
    chat.command("--script", "-", input="one\n")
    chat.type("typed")
    assert [each["origin"] for each in listed(chat)] == ["chat", "script", "one-shot"]


def test_a_prompts_own_model_does_not_stay_for_continue(chat, prompt, monkeypatch):
    monkeypatch.setenv("AIA_MODEL", "usual")
    prompt("special", "---\nmodel: dear\n---\nDo it.")
    chat.command("special")
    chat.command("--continue", "and then?")
    assert [request.model.name for request in chat.requests] == ["dear", "usual"]


@pytest.mark.parametrize(
    "step", ["/review", "/cp", "/compact", "/model other", "/undo", "/fork", "/clear", "/retry"]
)
@pytest.mark.parametrize("way", ["summarize", "replay"])
def test_a_turn_made_while_save_was_off_is_never_saved(chat, step, way):
    chat.model.default = lambda request: f"On {texts(request.messages)}"[-200:]
    chat.start(model_switch_history=way)
    chat.type("one", "/config save false", "xylophagous", "/config save true", step)
    chat.end()
    assert b"ylophag" not in on_disk()


def test_the_turn_after_an_unsaved_retry_is_saved(chat):
    chat.type("/config save false", "one", "/config save true", "/retry", "two", "/retry")
    assert texts(resume(chat).transcript)[::2] == ["two"]


def test_a_script_that_a_one_shot_run_continues_is_still_a_script(chat):
    chat.command("--script", "-", input="one")
    chat.command("--continue", "and then?")
    assert shown(chat)["origin"] == "script"


def test_the_turns_around_an_unsaved_one_are_kept(chat):
    chat.type("one", "/config save false", "two", "/config save true", "three")
    assert texts(resume(chat).transcript)[::2] == ["one", "three"]


def test_drafts_can_be_read_after_a_resume(chat):
    chat.start("gpt-4o-mini")
    chat.model.reply("A ROUGH ONE", "final")
    chat.type("/twice", "one")
    resume(chat)
    assert re.fullmatch(
        r"\n### Draft: Tobor \[gpt-4o-mini\] \(\d\.\ds, \$0.00000[45]\)\n\nA ROUGH ONE\n",
        chat.type("/drafts"),
    )


def test_drafts_are_those_of_the_last_turn_alone(chat):
    assert "no drafts" in chat.type("/twice", "one", "two", "/drafts")


def test_the_drafts_of_a_turn_that_failed_can_be_read(chat):
    chat.model.reply("A ROUGH ONE", *[AiaError("Down.")] * 2)
    assert "A ROUGH ONE" in chat.type("/twice", "one", "/drafts")


def test_export_to_standard_output_has_the_drafts(chat):
    chat.model.reply("A ROUGH ONE", "final")
    result = chat.command("--script", "-", input="/twice\none\n/export -\n")
    assert re.match(r"final\n## You\n\none\n\n### Draft: .*\n\nA ROUGH ONE\n\n## Tobor", result.stdout)
