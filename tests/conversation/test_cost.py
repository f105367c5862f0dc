import csv

import pytest

from aia import AiaError, ProviderError, Status, Usage
from aia.testing import HANG, call
from support.standin import Reply

MINI = "gpt-4o-mini"
PLUGIN = '''
from aia import Catalogue, Model, Service, hookimpl

class Prices:
    """A thousandth of a dollar for a token in, and twice that for one out."""

    def route(self, session, name):
        return Model(name, "", name)

    def info(self, session, model):
        return None

    def suggest(self, session, name):
        return ""

    def cost(self, session, model, usage):
        return None if model.name == "unpriced" else (usage.input + 2 * usage.output) / 1000

@hookimpl
def aia_services():
    return [Service(Catalogue, Prices())]
'''


@pytest.fixture
def chat(chat):
    """Each request uses 10 tokens in and 5 out, and so costs $0.02."""
    chat.drop_in("catalogue", PLUGIN)
    return chat


def figures(chat):
    return [row[:5] for row in csv.reader(chat.type("/cost").splitlines())][1:]


def test_cost_counts_modes_tool_rounds_billed_retries_and_summaries(chat):
    chat.start("a")
    billed, free = [Usage(10, 5), ProviderError("Busy.", retry=True, retry_after=0)], ProviderError("No.")
    chat.model.reply("draft", "final", call("echo"), "seen it", billed, "at last", free, "summary")
    chat.type("/twice", "one", "two", "three", "four", "/model b", "five", "/undo", "/clear")
    assert chat.type("/cost").startswith("model,input_tokens,output_tokens,total_tokens,cost,elapsed\n")
    assert figures(chat) == [
        ["a", "70", "35", "105", "0.140000"],
        ["b", "10", "5", "15", "0.020000"],
        ["TOTAL", "80", "40", "120", "0.160000"],
    ]


def test_an_unknown_price_is_not_zero(chat):
    chat.start("a,unpriced")
    chat.type("one")
    assert {row[0]: row[4] for row in figures(chat)} == {"a": "0.020000", "unpriced": "N/A", "TOTAL": "N/A"}


def test_an_interrupted_request_is_noted_and_leaves_the_rest_known(chat):
    chat.model.reply("whole", ["half", HANG])
    chat.type("one", "two")
    assert figures(chat)[1:] == [
        ["TOTAL", "10", "5", "15", "0.020000"],
        ["Not counted: 1 request that stopped before any usage came."],
    ]


def test_a_model_name_stays_text_in_the_csv(chat):
    chat.start('@cf/"odd"')
    chat.type("one")
    assert figures(chat)[0][0] == '\'@cf/"odd"'


def test_tokens_shows_each_turn_alone_and_cost_adds_the_price(chat):
    chat.start("a,b", tokens=True)
    rows = [line.split() for line in chat.type("one", "two").splitlines()[-4:]]
    assert rows[0] == ["Model", "Input", "Output", "Total", "Time"]
    assert [row[:4] for row in rows[1:]] == [
        ["a", "10", "5", "15"],
        ["b", "10", "5", "15"],
        ["TOTAL", "20", "10", "30"],
    ]
    assert chat.type("/config cost true", "three").endswith("$0.040000\n")
    assert chat.type("/compact").endswith("$0.020000\n")
    assert "$" not in chat.type("/cp")


def test_a_budget_refuses_a_model_whose_price_is_unknown(chat):
    with pytest.raises(AiaError, match="price of unpriced is unknown"):
        chat.start("a,unpriced", max_cost=1)
    chat.start("a", max_cost=100)
    assert "price of unpriced is unknown" in chat.type("one", "/model unpriced", "two")
    assert [request.model.name for request in chat.requests] == ["a", "a"]


def test_the_command_shows_figures_apart_from_the_answer(server, aia):
    server.script(Reply("Hello", usage=(1000, 500)))
    result = aia("--cost", "say hello")
    name, *tokens, _, cost = result.stderr.splitlines()[1].split()
    assert (result.stdout, name, tokens, cost) == ("Hello\n", MINI, ["1000", "500", "1500"], "$0.000450")


def test_a_server_that_reports_no_usage_has_no_figures_and_cannot_keep_a_budget(server, aia):
    server.default = Reply("Hello", usage=None)
    result = aia("--script", "-", "--max-cost", "1", input="one\n/cost\ntwo\n")
    assert f"{MINI},N/A,N/A,N/A,N/A," in result.stderr and "reports no usage" in result.stderr
    assert (result.returncode, len(server.requests)) == (1, 1)


def status(chat):
    return [text for part in chat.session.registry.all(Status) if (text := part.text(chat.session))]


def test_the_status_line_has_the_cost_so_far(chat):
    chat.start("a")
    assert "$" not in "".join(status(chat))
    chat.type("one", "two")
    assert "$0.0400" in status(chat)


def test_the_status_line_marks_a_cost_that_is_partly_unknown(chat):
    chat.start("a,unpriced")
    chat.type("one")
    assert "$0.0200+" in status(chat)
