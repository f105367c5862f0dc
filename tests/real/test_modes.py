"""Every mode on a real model. It is too small to plan well, so this shows the plumbing and the fallbacks."""

import json
import re
from pathlib import Path

import pytest

QUESTION = "Name one fruit and one colour."
FALLBACK = r"(token limit|empty answer|cannot be a name|no file was written).*Falling back to normal mode"
PLANNED = {
    "decompose": r"Decomposed into \d|cannot be meaningfully decomposed",
    "spawn": r"Specialist '.+' responding",
    "delegate": r"Plan with \d+ task|nothing to delegate",
    "orchestrate": r"Plan with \d layer|nothing to build",
}


@pytest.fixture
def ask(aia, ollama):
    def run(
        *options,
    ):
        result = aia(
            "-m", "ollama/smol,ollama/smol", "--json", *options, QUESTION, env=ollama.env, timeout=800
        )
        print(result.stderr, result.stdout)
        # The model may ramble into its token limit or plan badly. Nothing else may go wrong.
        assert not re.search(r"Traceback|\.py, line \d+\)|HTTP [45]\d\d|\([45]\d\d\)", result.stderr)
        turn = json.loads(result.stdout)
        assert turn["answer"] and turn["usage"]["output_tokens"] > 0
        return turn, result.stderr

    return run


def test_verify(ask):
    turn, said = ask("--mode", "verify 0.2")
    assert turn["answers"][-1]["robot"] == "Reconciler" or re.search(FALLBACK, said)


def test_consensus(ask):
    turn, _ = ask("--consensus", "--max-tokens", "500")
    first, second, *merged = turn["answers"]
    assert [answer["robot"] for answer in merged] == ([] if first["error"] or second["error"] else ["Weaver"])


def test_debate(ask):
    turn, _ = ask("--mode", "debate", "--max-tokens", "30")
    assert "### Round 2" in turn["answer"]


@pytest.mark.parametrize("mode", PLANNED)
def test_a_planners_schema_is_accepted(ask, mode):
    _, said = ask("--mode", mode, "--max-tokens", "500")
    assert re.search(PLANNED[mode], said) or re.search(FALLBACK, said)
    assert all(re.match(r"orchestrated_build_|\.trak_flow", path.name) for path in Path().iterdir())


ARCHITECT = """
import json

from aia import Provider, hookimpl

LAYER = {"name": "app", "responsibility": "Greets", "files": [{"path": "hello.py", "purpose": "Says hi"}]}


async def plan(session, request):
    design = {"stack": "Python 3", "interfaces": "None", "layers": [LAYER], "check": "", "left_out": ""}
    yield json.dumps(design)


def declines(session, request):
    return not (request.robot == "Tobor" and request.schema)


@hookimpl
def aia_providers():
    return [Provider("architect", plan, accepts=lambda *_: True, declines=declines)]
"""


def test_a_build_runs_to_its_report(aia, ollama, scratch_home):
    """The model seldom plans any layer, so here the plan is given, and it plays every other part."""
    plugins = scratch_home / ".config/aia/plugins"
    plugins.mkdir(parents=True)
    (plugins / "architect.py").write_text(ARCHITECT)
    options = ("-m", "ollama/smol", "--mode", "orchestrate")
    result = aia(*options, "A script that prints hello", env=ollama.env, timeout=800)
    print(result.stderr)
    [build] = Path().glob("orchestrated_build_*")
    assert f"Build complete: {build.resolve()}" in result.stderr and "Traceback" not in result.stderr
    assert re.search(r"(?i)hello.py`: (written|CUT SHORT)", (build / "INTEGRATION_REPORT.md").read_text())
