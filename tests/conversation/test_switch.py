import time

import pytest

from aia import Member, ProviderError
from aia.testing import HANG
from support.common import texts
from support.standin import Reply


def talked(chat, way):
    chat.start("old", model_switch_history=way)
    chat.model.reply("first", "second")
    chat.type("one", "/cp", "two")
    assert chat.requests[-1].tools
    chat.requests.clear()


def test_model_shows_the_models_and_an_empty_chat_switches_for_free(chat):
    assert chat.type("/model") == "Model: test-model\n"
    assert chat.type("/model a, b") == "Models: a, b\n"
    assert chat.requests == []


def test_summarize_costs_one_request_to_the_old_model_however_many_come(chat):
    talked(chat, "summarize")
    chat.model.reply("THE GIST")
    assert chat.type("/model a,b").startswith("Switching to a, b (conversation: summarize)...\n")
    assert [(request.model.name, request.tools) for request in chat.requests] == [("old", ())]
    chat.type("three")
    for request in chat.requests[1:]:
        [sent] = texts(request.messages)
        assert "THE GIST" in sent and "second" not in sent and request.tools


def test_a_failed_summary_carries_the_conversation_word_for_word(chat):
    talked(chat, "summarize")
    chat.model.reply(ProviderError("Down."))
    assert "Down. The conversation is carried over word for word." in chat.type("/model new", "three")
    assert chat.requests[-1].model.name == "new"
    assert texts(chat.requests[-1].messages) == ["one", "first", "two", "second", "three"]


def test_with_no_plugin_for_summaries_nothing_is_lost(chat):
    chat.start("old", plugins__disabled="compaction")
    assert "word for word" in chat.type("one", "/model new")
    assert texts(chat.session.transcript) == ["one", "OK"]


def test_replay_asks_each_new_model_each_message_without_tools(chat):
    talked(chat, "replay")
    chat.model.default = lambda request: f"{request.model.name} on {request.messages[-1].text[-3:]}"
    chat.type("/model a,b")
    assert len(chat.requests) == 4 and not any(request.tools for request in chat.requests)
    assert texts(chat.session.transcript) == ["one", "a on one", "b on one", "two", "a on two", "b on two"]


@pytest.mark.parametrize(
    ("way", "sent"), [("keep", ["one", "first", "two", "second", "three"]), ("clean", ["three"])]
)
def test_keep_and_clean_cost_nothing(chat, way, sent):
    talked(chat, way)
    chat.type("/model new", "three")
    assert [texts(request.messages) for request in chat.requests] == [sent]


@pytest.mark.parametrize("way", ["summarize", "replay", "keep", "clean"])
def test_a_checkpoint_outlasts_a_switch(chat, way):
    talked(chat, way)
    chat.type("/model new", "/restore 1", "three")
    assert (chat.requests[-1].model.name, texts(chat.requests[-1].messages)) == (
        "new",
        ["one", "first", "three"],
    )


@pytest.mark.parametrize(
    ("way", "reply", "line"),
    [
        ("summarize", HANG, "/model new"),
        ("replay", HANG, "/model new"),
        ("replay", ProviderError("Down."), "/model new"),
        ("clean", "", "/model new=no_such_role"),
        ("clean", "", "/model ,"),
        ("clean", "", "/model old"),
    ],
)
def test_a_switch_that_does_not_happen_changes_nothing(chat, way, reply, line):
    talked(chat, way)
    session = chat.session
    session.recruits = (Member("critic", "old"),)
    before = session.crew, session.transcript
    chat.model.reply(reply)
    chat.type(line)
    assert (session.crew, session.transcript) == before


def test_a_switch_drops_recruits_and_keeps_what_the_user_set(chat):
    chat.start("old", system_prompt="Be brief.", max_tokens=50).recruits = (Member("critic", "old"),)
    assert "Dropped from the crew: critic." in chat.type("one", "/temp 0.3", "/model new", "two")
    last = chat.requests[-1]
    assert (last.system, last.sampling) == ("Be brief.", {"temperature": 0.3, "max_tokens": 50})
    assert len(chat.session.crew) == 1


@pytest.mark.parametrize(("name", "hint"), [("gpt-4o-mni", "Did you mean gpt-4o-mini"), ("ollama/lama", "")])
def test_a_name_that_the_catalogue_lacks_is_tried_before_anything_changes(chat, monkeypatch, name, hint):
    # A model is no longer suggested once it has retired, so the day is fixed.
    strftime, day = time.strftime, time.strptime("2027-01-02", "%Y-%m-%d")
    monkeypatch.setattr(time, "strftime", lambda form, when=day: strftime(form, when))
    talked(chat, "clean")
    before = chat.session.crew, chat.session.transcript
    chat.model.reply(ProviderError("No such model."))
    assert f"The models stay as they were: No such model. {hint}".strip() in chat.type(f"/model {name}")
    assert (chat.session.crew, chat.session.transcript) == before
    assert texts(chat.requests[0].messages) == ["Reply with OK."]
    assert chat.type(f"/model {name}").endswith(f"Model: {name}\n")


def test_only_an_exact_alias_is_replaced(chat):
    chat.start("old", model_aliases={"mine": "a-long-name"})
    assert chat.type("/model mine", "/model mine-2").startswith("Model: a-long-name\n")
    assert chat.session.crew[0].model == "mine-2"


def test_switching_between_protocols_and_to_a_model_without_its_key(server, aia):
    server.script("first", Reply("THE GIST", usage=(70, 7)), "second")
    lines = "one\n/model gemini/gemini-flash-latest\n/model sonnet\ntwo\n"
    result = aia("--script", "-", "--tokens", input=lines)
    assert "GEMINI_API_KEY" in result.stderr and " 77 " in result.stderr
    assert [request.protocol for request in server.requests] == ["openai", "openai", "anthropic"]
    assert "THE GIST" in server.requests[-1].prompt
    assert result.stdout == "first\nsecond\n"


def test_tab_offers_the_names_of_models(chat):
    session = chat.start(model_aliases={"mine": "a-long-name"})
    names = list(session.directives["model"].complete(session))
    assert "mine" in names and any(name.startswith("claude-") for name in names)
