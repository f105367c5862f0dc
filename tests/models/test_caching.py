"""What is sent twice is paid for once, against a server that keeps a cache by each vendor's rules."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia import Attachment, Message, Model, Request, Tool
from aia_plugins.models._shared.caching import CacheMarks, Memory
from aia_plugins.models._shared.quirks import CLAUDE_CACHE
from support.prompt_cache import PromptCache
from support.standin import Reply

CLAUDE = "claude-sonnet-5-5"
GPT = "gpt-6-luna"
both = pytest.mark.parametrize("model", [CLAUDE, GPT])
POLICY = "".join(f"Rule {number}: a customer is always partly right.\n" for number in range(900))
LOOK = '''\
from aia import read_only
@read_only
def look(page: int) -> str:
    """Reads a page."""
    return f"Page {page}. " + "Some words. " * 300
'''


@pytest.fixture
def cache(server):
    server.cache = PromptCache()
    server.default = lambda request: Reply(f"Answer {len(server.requests)}. " * 400, chunk=5000)
    yield server.cache
    assert server.rejected == []


@pytest.fixture
def script(aia, write):
    def run(lines, *args):
        result = aia(
            "--script", str(write("lines.txt", "\n".join(lines))), *args, env={"AIA_SEARCH__VECTORS": "0"}
        )
        assert result.returncode == 0, result.stderr
        return result

    return run


def with_loops(rounds):
    """A model that thinks and calls `look` so many times for each question."""

    def reply(request):
        roles = [role for role, _ in request.turns]
        done = roles[::-1].index("user") // 2
        return (
            Reply(reasoning="Hm.", tool_calls=[("look", {"page": done})]) if done < rounds else Reply("Done.")
        )

    return reply


async def look(use):
    return "Some words. " * 500


TOOL = Tool("look", "Reads a page", {"type": "object"}, look, read_only=True)


@both
def test_turns_with_long_tool_loops(script, server, cache, write, model):
    server.default = with_loops(12)
    result = script(["one", "two", "three", "/cost"], "-m", model, "--tools", str(write("look.py", LOOK)))
    assert len(cache.bills) == 39 and cache.share_read >= 0.99
    assert all(bill.read >= 0.9 * bill.total for bill in cache.bills[13::13])
    assert f"Cache: {sum(bill.read for bill in cache.bills):,} of" in result.stderr


@both
def test_a_chat_with_documents(script, cache, write, model):
    for number in range(8):
        write(f"docs/{number}.md", f"Refunds of kind{number} take {number} days. " * 30)
    script([f"what of kind{number}?" for number in range(8)], "-m", model, "--docs", "docs")
    assert cache.share_read >= 0.9


@both
def test_a_chat_with_forty_tools(script, cache, write, model):
    tools = (f'def tool{n}() -> str:\n    """About topic{n}."""\n    return ""\n' for n in range(40))
    questions = [f"tell me of topic{number}" for number in range(32, 40)]
    script(questions, "-m", model, "--tools", str(write("many.py", "".join(tools))))
    assert cache.share_read >= 0.9
    assert all(bill.read for bill in cache.bills[2:])


def test_a_crew(script, server, cache):
    script([f"question {number}" for number in range(6)], "-m", f"{CLAUDE},{GPT}")
    assert len(cache.bills) == 12 and cache.share_read >= 0.9


def test_a_debates_later_rounds(script, server, cache):
    server.default = lambda request: f"View{len(server.requests)} " * 50
    script(["/debate", POLICY.replace("\n", " ")], "-m", f"{CLAUDE},{GPT}")
    assert len(cache.bills) == 11 and cache.share_read >= 0.9


@both
def test_a_hundred_rows_that_share_a_file_cost_a_fifth(aia, server, cache, write, model):
    server.default = Reply("Refund.", delay=0.05)
    write("policy.txt", POLICY)
    write("rows.csv", "ticket\n" + "".join(f"ticket {number}\n" for number in range(100)))
    assert aia("-m", model, "Apply the policy.", "policy.txt", "--each", "rows.csv").returncode == 0
    assert len(POLICY) > 40_000 and len(cache.bills) == 100
    assert cache.share_of_plain_price <= 0.2 and server.most_at_once > 2
    assert sum(bill.written > 0 for bill in cache.bills) == 1


@both
def test_one_answer_writes_nothing_even_if_it_is_tried_again(talk, server, cache, model):
    server.script(Reply(status=500, headers={"Retry-After": "0"}))
    talk(model).send(POLICY)
    assert [bill.written for bill in cache.bills] == [0, 0]


@both
def test_a_new_run_reads_what_the_last_one_wrote(aia, cache, write, model):
    tools = ("--tools", str(write("look.py", LOOK)))
    aia("-m", model, *tools, "read this", input=POLICY)
    aia("--continue", *tools, "and then?")
    assert cache.share_read >= 0.99
    assert f"Cache: {cache.bills[1].read:,} of" in aia("--usage").stdout


@both
def test_a_summary_reads_the_cache_and_writes_nothing(talk, server, cache, model):
    overflow = Reply(status=400, error="prompt is too long")
    calls = (Reply(reasoning="Hm.", tool_calls=[("look", {"page": page})]) for page in range(12))
    server.script(*calls, overflow, "Notes.", "Done.")
    chat = talk(model, model_info={model: {"context": 1_000_000}})
    assert chat.run(chat.session.robot().but(tools=[TOOL]).ask("go")) == "Done."
    summary = cache.bills[13]
    assert summary.read >= 0.9 * summary.sent_before > 0 and summary.written == 0


@both
def test_rows_that_share_a_picture(talk, cache, model):
    chat = talk(model)
    robot = chat.session.robot().but(attachments=(Attachment("a.png", "image/png", bytes(9000)),))
    for question in ("one", "two", "three"):
        chat.run(robot.ask(question))
    assert [bill.read > 0 for bill in cache.bills] == [False, False, True]


@both
def test_litellm_passes_the_marks_on(talk, server, cache, model):
    server.default = with_loops(4)
    chat = talk(model, plugins__disabled=["direct"])
    robot = chat.session.robot().but(tools=[TOOL])
    said = [Message("user", "one")]
    chat.run(robot.respond(tuple(said), said))
    chat.run(robot.respond((*said, Message("user", "two")), []))
    assert len(cache.bills) == 10 and cache.share_read >= 0.9


def test_a_gateway_that_refuses_the_marks_goes_without(talk, server):
    server.script(Reply(status=400, error="Unknown parameter: 'prompt_cache_options'"))
    chat = talk(GPT)
    assert (chat.send(), chat.said) == ("OK", "")
    assert "prompt_cache" not in json.dumps(server.requests[1].body)


def test_thinking_whose_signature_is_refused_is_left_out_and_later_thinking_is_not(talk, server):
    calls = [
        Reply(reasoning="Hm.", signature=name, tool_calls=[("look", {})]) for name in ("first", "second")
    ]
    server.script(calls[0], Reply(status=400, error="Invalid `signature` in `thinking` block"), calls[1])
    chat = talk(CLAUDE)
    assert chat.run(chat.session.robot().but(tools=[TOOL]).ask("go")) == "OK"
    last = json.dumps(server.requests[-1].body)
    assert '"second"' in last and '"first"' not in last


class Sharing:
    def __init__(self):
        self.memory = Memory()

    def shared(self, key, create):
        return self.memory


PIECES = st.lists(st.sampled_from(["x" * 5000, "word", "\n", "\r\n", " ", "\n\n"]), max_size=8).map("".join)


@settings(max_examples=100, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(start=PIECES, ends=st.lists(PIECES, min_size=2, max_size=4), continues=st.booleans())
def test_marks_never_change_a_text_or_leave_a_blank_block(chat, start, ends, continues):
    session = Sharing()
    for end in ends:
        if not (text := start + end).strip():
            continue
        request = Request(Model("m", "v", "m"), (Message("user", text),), continues=continues).with_passing(
            end
        )
        marks = CacheMarks(session, request, CLAUDE_CACHE)
        chat.run(marks.choose())
        marks.reply_began()
        blocks = marks.content(0, [{"type": "text", "text": text}])
        assert "".join(block["text"] for block in blocks) == text
        assert all(block["text"].strip() for block in blocks)
