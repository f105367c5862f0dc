"""--max-cost as a ceiling, against a model that takes all that each request allows."""

import asyncio

import pypdfium2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia import AiaError, BudgetLeft, Finish, OverBudget, Usage, attempt, parallel, total_price
from aia.testing import HANG, call

MINI = "gpt-4o-mini"
LONGEST = 16_384
REFUSER = """
from aia import Guard, Refused, hookimpl

def refuse(session, request):
    if "forbidden" in request.messages[-1].text:
        raise Refused("Not that.")

@hookimpl(trylast=True)
def aia_guards():
    return [Guard(before_request=refuse)]
"""


class Spender:
    """Counts a token for each byte that it is sent, and writes up to `length` tokens."""

    def __init__(self, length=LONGEST):
        self.length = length
        self.running = 0
        self.most_at_once = 0
        self.dollars = 0

    async def __call__(self, request):
        self.running += 1
        self.most_at_once = max(self.most_at_once, self.running)
        await asyncio.sleep(0.001)
        self.running -= 1
        size = len(request.system.encode()) + sum(len(each.text.encode()) for each in request.messages)
        usage = Usage(size, min(self.length, request.sampling.get("max_tokens", LONGEST)))
        self.dollars += (usage.input * 0.15 + usage.output * 0.6) / 1e6
        return ["words", usage, Finish("It reached its token limit." * (usage.output < self.length))]


def ask_in_children(chat, messages):
    async def ask(message):
        async with chat.session.child(settings={"save": False}) as child:
            return await child.ask(message)

    return chat.run(parallel(attempt(ask(message)) for message in messages))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    budget=st.floats(0, 0.05),
    length=st.integers(1, LONGEST),
    sizes=st.lists(st.integers(1, 9000), min_size=1, max_size=12),
)
def test_a_session_and_its_children_never_spend_more_than_the_budget(chat, budget, length, sizes):
    spender = chat.model.default = Spender(length)
    chat.start(f"{MINI},{MINI}", max_cost=budget, save=False)
    chat.type("/verify", "one")
    ask_in_children(chat, ["é" * size for size in sizes])
    chat.type("two")
    assert spender.dollars <= budget


def test_an_answer_is_held_to_what_is_left(chat):
    spender = chat.model.default = Spender()
    chat.start(MINI, max_cost=0.001)
    assert "--max-cost left room for only" in chat.type("one")
    assert 0.0008 < spender.dollars <= 0.001


def test_an_ample_budget_changes_no_request(chat):
    spender = chat.model.default = Spender(10)
    chat.start(MINI, max_cost=5)
    ask_in_children(chat, ["one"] * 8)
    assert spender.most_at_once == 8
    assert all(request.sampling == {} for request in chat.requests)


def test_requests_that_fit_only_in_turn_wait_for_each_other(chat):
    spender = chat.model.default = Spender(10)
    chat.start(MINI, max_cost=0.002)
    assert [each.error for each in ask_in_children(chat, ["one"] * 8)] == [None] * 8
    assert spender.most_at_once == 1


def test_a_program_can_tell_that_the_budget_is_spent(chat):
    chat.start(MINI, max_cost=0)
    assert isinstance(chat.run(attempt(chat.session.ask("one"))).error.__cause__, OverBudget)


def test_a_child_keeps_to_a_lower_limit_of_its_own(chat):
    child = chat.start(MINI, max_cost=5).child(settings={"max_cost": 0})
    with pytest.raises(AiaError, match="budget is spent"):
        chat.run(child.ask("one"))


def test_a_child_cannot_lift_the_limit(chat):
    child = chat.start(MINI, max_cost=0).child(settings={"max_cost": 5})
    with pytest.raises(AiaError, match="budget is spent"):
        chat.run(child.ask("one"))


def test_a_round_of_tool_calls_is_refused_too(chat):
    chat.start(MINI, max_cost=0.01)
    chat.model.default = [call("echo"), Usage(100, 8000)]
    assert "/config max_cost DOLLARS raises it" in chat.type("one")
    assert len(chat.requests) == 3


def test_a_mode_does_not_fall_back_past_the_budget(chat):
    chat.start(MINI, max_cost=0)
    assert "Falling back" not in chat.type("/twice", "one")


def test_the_budget_can_be_raised_in_the_chat(chat):
    chat.start(MINI, max_cost=0)
    assert chat.type("one", "/config max_cost 1", "/retry").endswith("OK\n")


def test_the_budget_counts_the_earlier_runs_of_a_resumed_chat(chat):
    chat.model.reply(["OK", Usage(0, 10_000)])
    chat.start(MINI)
    chat.type("one")
    chat.start(None, max_cost=0.005, **{"continue": True})
    assert "budget is spent" in chat.type("two")


def test_cancelling_does_not_get_round_the_budget(chat):
    chat.start(MINI, max_cost=0.002)
    chat.model.reply(["half", HANG])
    assert "does not cover" in chat.type("word " * 2000, "again")


def test_what_a_server_has_counted_is_not_guessed_again(chat):
    chat.start(MINI, max_cost=0.0135)
    chat.model.default = ["OK", Usage(20_000, 5)]
    chat.type("word " * 16_000, "two", "three")
    assert total_price(chat.session, chat.session.ledger) == pytest.approx(0.009, abs=0.0001)


def test_a_request_that_another_guard_refuses_holds_no_money(chat):
    chat.drop_in("refuser", REFUSER)
    chat.start(MINI, max_cost=0.001)
    assert chat.type("forbidden", "two").endswith("OK\n")


def test_the_limit_reaches_the_server(server, aia):
    assert aia("--max-cost", "0.001", "say hello").returncode == 0
    assert 1000 < server.requests[0].body["max_completion_tokens"] < 1667


def test_another_plugin_can_ask_what_is_left(chat):
    chat.start(MINI, max_cost=1)
    chat.model.reply(["OK", Usage(0, 10_000)])
    chat.type("one")
    assert chat.session.service(BudgetLeft)(chat.session) == pytest.approx(0.994)


def test_what_was_counted_may_leave_the_ledger(chat):
    session = chat.start(MINI, max_cost=1)
    for expected in (0.994, 0.988, 0.982):
        chat.model.reply(["OK", Usage(0, 10_000)])
        chat.type("one")
        assert session.service(BudgetLeft)(session) == pytest.approx(expected)
        session.ledger.clear()


def test_a_retry_is_not_guessed_again(chat):
    chat.start(MINI, max_cost=0.0135)
    chat.model.default = ["OK", Usage(20_000, 5)]
    chat.type("word " * 16_000, "two", "/retry but shorter")
    assert len(chat.requests) == 3


def test_a_long_message_that_was_undone_holds_no_money(chat):
    chat.start(MINI, max_cost=0.0135)
    chat.model.reply("OK", ["OK", Usage(80_000, 5)])
    assert chat.type("one", "word " * 16_000, "/undo", "two").endswith("OK\n")


@pytest.mark.parametrize(
    ("model", "path"),
    [("gpt-4o", "/v1/responses/input_tokens"), ("claude-sonnet-4-5", "/v1/messages/count_tokens")],
)
@pytest.mark.parametrize(("tokens", "requests"), [(25_000, 1), (90_000, 0), (None, 0)])
def test_the_vendor_counts_an_input_that_might_not_fit(server, aia, model, path, tokens, requests):
    if tokens:
        server.other_paths[path] = 200, {"input_tokens": tokens}
    result = aia("-m", model, "--max-cost", "0.15", input="word " * 20_000)
    assert len(server.requests) == requests
    assert ("does not cover" in result.stderr) == (not requests)


@pytest.mark.parametrize(("pages", "requests"), [(2, 1), (40, 0)])
def test_a_pdf_is_judged_by_its_pages(chat, pages, requests):
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(pages):
            document.new_page(600, 800)
        document.save("scan.pdf")
    chat.command("-m", "claude-sonnet-4-5", "--max-cost", "0.10", "scan.pdf", "read it")
    assert len(chat.requests) == requests


@pytest.mark.parametrize("flag", ["--web-search", "--option=n=5", "--option=service_tier=priority"])
def test_a_request_whose_cost_has_no_bound_is_refused(chat, flag):
    result = chat.command("-m", "claude-sonnet-4-5", "--max-cost", "5", flag, "look it up")
    assert "--no-max-cost" in result.stderr
    assert not chat.requests


def test_a_flag_lifts_the_budget_of_the_environment(server, aia):
    assert aia("--no-max-cost", "say hello", env={"AIA_LIMITS__MAX_COST": "0"}).returncode == 0
