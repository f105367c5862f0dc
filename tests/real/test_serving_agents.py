"""The servers with real agents as their clients. The models on both sides are scripted."""

import json
import os
import subprocess

import pytest

from support.agents import AgentsModel, runs_agents
from support.command import AIA
from support.examples import blocks
from support.responses import responses_events
from support.served import Served
from support.servers import pip_installed
from support.standin import Reply
from support.workplace import write

CODEX_CONFIG = """
model = "gpt-5.4"
model_provider = "standin"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.standin]
name = "standin"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


def call_of_verify(request):
    """Codex offers each server's tools in a namespace, which a call must name."""
    events = responses_events(Reply(tool_calls=[("verify", {"prompt": "Six times seven?"})]), request)
    named = '"name": "verify"'
    return Reply(events=[each.replace(named, f'{named}, "namespace": "mcp__aia"') for each in events])


@runs_agents("codex")
def test_codex_calls_a_mode(server, scratch_home, monkeypatch):
    """AIA is set up as the manual says."""
    monkeypatch.setenv("PATH", os.path.dirname(AIA), prepend=os.pathsep)
    server.script("Draft one.", "Draft two.", "The crew says 42.")
    with AgentsModel() as codex_model:
        config = [CODEX_CONFIG.format(url=codex_model.url), *blocks("serving.md", "toml")]
        config.append(f"env_vars = {json.dumps([*server.env, 'AIA_MODEL'])}")
        write(scratch_home / ".codex/config.toml", "\n".join(config))
        codex_model.script(call_of_verify, "Done.")
        command = ["codex", "exec", "--skip-git-repo-check", "Have the crew check it."]
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )
    assert result.stdout.strip() == "Done.", result.stderr
    assert "The crew says 42." in codex_model.requests[-1].prompt, result.stderr
    assert len(server.requests) == 3


PYDANTIC_AI = "pydantic-ai-slim[openai]==2.85.0"
AGENT = """
import sys
from pydantic import BaseModel
from pydantic_ai import Agent, ToolOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

class City(BaseModel):
    name: str

url, token, model, how = sys.argv[1:]
provider = OpenAIProvider(base_url=url, api_key=token)
agent = Agent(OpenAIChatModel(model, provider=provider), output_type=ToolOutput(City), retries=0)
question = "The capital of Norway?"
city = agent.run_stream_sync(question).get_output() if how == "stream" else agent.run_sync(question).output
print(city.name)
"""


@pytest.fixture(scope="session")
def python_with_pydantic_ai():
    return pip_installed("pydantic-ai", PYDANTIC_AI) / "python"


def chats_unless_forced(request):
    choice = request.body.get("tool_choice")
    if choice == "required" or (isinstance(choice, dict) and choice["type"] == "any"):
        return Reply(tool_calls=[(request.tools[0], {"name": "Oslo"})])
    return "It is Oslo."


@pytest.mark.parametrize(
    ("model", "how"), [("gpt-4o", "whole"), ("gpt-5.4", "stream"), ("claude-haiku-4-5", "stream")]
)
@runs_agents()
def test_pydantic_ai_gets_a_forced_call(python_with_pydantic_ai, server, model, how):
    server.default = chats_unless_forced
    with Served() as served:
        command = [python_with_pydantic_ai, "-c", AGENT, served.url, served.token, model, how]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.stdout, len(server.requests)) == ("Oslo\n", 1), result.stderr
