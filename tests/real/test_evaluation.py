"""An evaluation and a batch on a real model. It is too small to do sums, so this shows the plumbing."""

from support.batches import json_lines, table
from support.command import ROOT

EXAMPLES = ROOT / "docs/examples"


def test_two_arms_are_measured(aia, ollama):
    arms = ("--arm", "-m ollama/smol", "--arm", "-m ollama/smol --system-prompt 'Reply with one number.'")
    words = ("--eval", EXAMPLES / "questions.jsonl", "--limit", "4", "--json", *arms)
    result = aia(*words, env=ollama.env, timeout=800)
    print(result.stderr, result.stdout)
    plain, brief = json_lines(result.stdout)
    for arm in (plain, brief):
        assert arm["right"] + arm["wrong"] + arm["unread"] + arm["errors"] == 4
    assert plain["errors"] + brief["errors"] < 8  # it may ramble into its token limit, but not always
    assert brief["verdict"] == "too close to call"


def test_rows_fill_a_schemas_columns(aia, ollama):
    files = ("--each", EXAMPLES / "tickets.csv", "--schema", EXAMPLES / "ticket.json", "-o", "sorted.csv")
    words = ("classify", "--prompts-dir", EXAMPLES / "prompts", "-m", "ollama/smol", *files)
    result = aia(*words, env=ollama.env, timeout=800)
    assert result.returncode == 0, result.stderr
    assert [row["urgency"] in ("1", "2", "3") for row in table("sorted.csv")] == [True] * 4
