import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import AiaError, Finish, ProviderError, Reasoning
from aia.testing import HANG
from aia_plugins.models.thinking import ThinkSplitter

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def conversation(request):
    return [(message.role, message.text) for message in request.messages]


@given(
    st.lists(st.sampled_from(["<think>", "</think>", "<", "</", "think>", " ", "\n", "a", "<th", "ink>"])),
    st.data(),
)
def test_thinking_is_split_alike_wherever_the_chunks_are_cut(pieces, data):
    text = "".join(pieces)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    splitter = ThinkSplitter()
    parts = [splitter.feed(text[a:b]) for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    reasoning, answer = map("".join, zip(*parts, splitter.close(), strict=True))
    if text.lstrip().startswith("<think>"):
        thought, _, rest = text.lstrip().removeprefix("<think>").partition("</think>")
        assert (reasoning, answer) == (thought, rest.lstrip())
    else:
        assert (reasoning, answer) == ("", text)


@pytest.mark.parametrize("reply", [["<thi", "nk>ponder</th", "ink>\n\nYes"], [Reasoning("ponder"), "Yes"]])
def test_reasoning_is_hidden_unless_asked_for_and_never_sent_back(chat, reply):
    chat.model.reply(reply, reply)
    assert chat.type("one") == "Yes\n"
    assert chat.type("/config thinking on", "two", "three").endswith("ponder\nYes\nOK\n")
    assert "ponder" not in chat.stdout + str(chat.requests)


def test_a_passing_failure_is_retried_visibly(chat):
    chat.model.reply(ProviderError("Busy.", retry=True, retry_after=0), "fine")
    assert chat.type("hi") == "Busy. Retrying in 0.0 s...\nfine\n"


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (ProviderError("Busy.", retry=True, retry_after=0), 5),
        (ProviderError("Busy.", retry=True, retry_after=600), 1),
        (ProviderError("Busy."), 1),
    ],
)
def test_it_gives_up_and_the_chat_goes_on_whole(chat, error, tries):
    chat.model.reply("first", *[error] * tries)
    assert "Error: Busy." in chat.type("one", "two")
    assert len(chat.requests) == 1 + tries
    chat.type("three")
    assert conversation(chat.requests[-1]) == [("user", "one"), ("assistant", "first"), ("user", "three")]


@pytest.mark.parametrize("ending", [ProviderError("Dropped.", retry=True), Finish("Too long."), HANG])
def test_an_answer_that_stops_early_is_kept_and_not_repeated(chat, ending):
    chat.model.reply(["half an", ending])
    shown = chat.type("one")
    assert shown.startswith("half an\n") and (ending is HANG or "The answer is incomplete" in shown)
    chat.type("two")
    assert [conversation(r) for r in chat.requests[1:]] == [
        [("user", "one"), ("assistant", "half an"), ("user", "two")]
    ]


def test_structured_output_gets_one_repair(chat):
    robot = chat.session.robot()
    chat.model.reply({"n": "three"}, '```json\n{"n": 3}\n```', "prose", "more prose")
    assert chat.run(robot.ask("count", schema=COUNT)) == {"n": 3}
    assert chat.requests[0].schema == COUNT and "$.n" in chat.requests[1].messages[-1].text
    with pytest.raises(AiaError, match="does not fit the schema: it is not plain JSON"):
        chat.run(robot.ask("count", schema=COUNT))
    assert len(chat.requests) == 4


def test_the_schema_goes_into_the_prompt_for_a_provider_that_takes_none(chat):
    chat.drop_in(
        "plain",
        """
        from aia import Provider, hookimpl
        async def stream(session, request):
            yield '{"n": %d}' % (request.schema is None and '"required"' in request.messages[-1].text)
        @hookimpl
        def aia_providers(): return [Provider("plain", stream)]
        """,
    )
    assert chat.run(chat.start("plain/x").robot().ask("count", schema=COUNT)) == {"n": 1}


def test_requests_past_the_limit_wait_their_turn(chat):
    running, most = set(), []

    async def reply(request):
        running.add(request.robot)
        await asyncio.sleep(0.01)
        most.append(len(running))
        running.remove(request.robot)
        return "OK"

    chat.model.default = reply
    chat.start(",".join(["test-model"] * 7), requests_in_flight=3)
    chat.type("hi")
    assert (len(most), max(most)) == (7, 3)


def test_a_line_that_starts_with_a_path_is_a_message(chat):
    chat.type("/etc/hosts is empty, why?", "/usr is full")
    chat.paste("/clear\nthe rest of a log")
    assert [r.messages[-1].text for r in chat.requests] == [
        "/etc/hosts is empty, why?",
        "/usr is full",
        "/clear\nthe rest of a log",
    ]


def test_a_command_of_another_assistant_is_not_sent_as_a_folder(chat):
    assert "Unknown directive: /run." in chat.type("/run ls")
    assert not chat.requests


def test_two_sessions_share_nothing(chat):
    from aia.testing import Chat

    other = Chat()
    other.type("/temp 1", "other")
    chat.type("mine")
    other.close()
    assert (conversation(chat.requests[0]), chat.requests[0].sampling) == ([("user", "mine")], {})
