"""Every mode on a real model, to its end. A mode that falls back fails its test."""

import json
import re
from pathlib import Path

import pytest

from aia import config_dir
from support.workplace import write

QUESTION = "Name one fruit and one colour."

# So small a model rambles into its token limit. This ends its prose early, and its plans at two steps.
BREVITY = """
from aia import Middleware, hookimpl


def bounded(schema):
    if schema["type"] == "string":
        return {**schema, "pattern": "^[A-Za-z][a-z]{2,9}( [a-z]{2,9}){0,3}$"}
    if schema["type"] == "array":
        return {**schema, "items": bounded(schema["items"]), "minItems": 2, "maxItems": 2}
    return {**schema, "properties": {name: bounded(part) for name, part in schema["properties"].items()}}


def briefly(session, request, send):
    if request.schema:
        return send(request._replace(schema=bounded(request.schema)))
    return send(request._replace(extras={"options": {"stop": [".", "!", "?", ",", ":"]}}))


@hookimpl
def aia_middleware():
    return [Middleware(briefly)]
"""


@pytest.fixture
def run(aia, ollama):
    write(config_dir() / "plugins/brevity.py", BREVITY)

    def run(mode):
        options = ("-m", "ollama/smol,ollama/smol", "--json", "--mode", mode)
        result = aia(*options, QUESTION, env=ollama.env, timeout=800)
        print(result.stderr, result.stdout)
        assert result.returncode == 0
        assert not re.search("failed|Falling back|Running normally", result.stderr)
        turn = json.loads(result.stdout)
        assert turn["answer"] and turn["usage"]["output_tokens"] > 0
        return turn, result.stderr

    return run


def robots(entries):
    return [entry["robot"] for entry in entries]


def test_verify(run):
    turn, _ = run("verify 0.2")
    assert sorted(robots(turn["drafts"])) == ["Verifier 1", "Verifier 2"]
    assert robots(turn["answers"]) == ["Reconciler"]


def test_consensus(run):
    turn, _ = run("consensus")
    assert robots(turn["answers"])[2:] == ["Weaver"]


def test_debate(run):
    turn, said = run("debate")
    assert "Round 2" in said
    assert turn["answer"] == turn["answers"][-1]["text"]


def test_decompose(run):
    turn, _ = run("decompose")
    assert sorted(robots(turn["drafts"])) == ["Sub-task 1", "Sub-task 2", "Tobor"]


def test_spawn(run):
    turn, said = run("spawn")
    assert f"Specialist '{turn['answers'][0]['robot']}' responding" in said


def test_delegate(run):
    turn, _ = run("delegate")
    assert "### Step 2" in turn["answer"]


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
