"""Every mode on a real model. It is too small to plan well, so this shows the plumbing and the fallbacks."""

import json
import re
from pathlib import Path

import pytest

QUESTION = "Name one fruit and one colour."
PLANNED = {
    "decompose": r"Decomposed into \d|cannot be meaningfully decomposed",
    "spawn": r"Specialist '.+' responding",
    "delegate": r"Plan with \d+ task|nothing to delegate",
    "orchestrate": r"Plan with \d layer|nothing to build",
}


@pytest.fixture
def ask(aia, ollama):
    def run(*options, models="ollama/smol,ollama/smol"):
        result = aia("-m", models, "--json", *options, QUESTION, env=ollama.env, timeout=800)
        print(result.stderr)
        # The model may ramble into its token limit or plan badly. Nothing else may go wrong.
        assert not re.search(r"Traceback|\.py, line \d+\)|HTTP [45]\d\d|\([45]\d\d\)", result.stderr)
        turn = json.loads(result.stdout)
        assert turn["answer"] and turn["usage"]["output_tokens"] > 0
        return turn, result.stderr

    return run


def test_verify(ask):
    turn, said = ask("--mode", "verify 0.2")
    assert turn["answers"][-1]["robot"] == "Reconciler" or "incomplete" in said


def test_consensus(ask):
    turn, said = ask("--consensus")
    assert turn["answers"][-1]["robot"] == "Weaver" or "incomplete" in said


def test_debate(ask):
    turn, said = ask("--mode", "debate")
    assert "### Round 2" in turn["answer"] or "incomplete" in said


@pytest.mark.parametrize("mode", PLANNED)
def test_a_planners_schema_is_accepted(ask, mode):
    _, said = ask("--mode", mode)
    assert re.search(PLANNED[mode], said) or re.search(r"incomplete.*Falling back to normal mode", said)
    assert all(re.match(r"orchestrated_build_|\.trak_flow", path.name) for path in Path().iterdir())
