"""--serve and --serve-mcp with real clients, in front of a real model."""

import asyncio
import json
import os
import subprocess

import openai
import pytest
from mcp import Client, StdioServerParameters

from support.command import AIA, ROOT
from support.served import Served
from support.standin import Reply
from support.workplace import write

MODEL = "ollama/smol"
QUESTION = "What is the capital of France?"


@pytest.fixture
def served(ollama, scratch_home):
    with Served("-m", MODEL, env=os.environ | ollama.env) as served:
        yield served


@pytest.fixture(scope="module")
def peers():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT)
        from benchmarks.harness import peers

    try:
        return {"llm": peers.llm(), "aichat": peers.aichat()}
    except peers.Skip as reason:
        pytest.skip(str(reason))


@pytest.fixture
def client(served):
    return openai.OpenAI(base_url=served.url, api_key=served.token, _strict_response_validation=True)


def test_the_openai_sdk_lists_the_models(client):
    assert {MODEL, "verify"} <= {model.id for model in client.models.list()}


def test_the_openai_sdk_gets_an_answer(client):
    reply = client.chat.completions.create(model=MODEL, messages=[{"role": "user", "content": QUESTION}])
    assert "Paris" in reply.choices[0].message.content


def test_the_openai_sdk_streams_a_mode(client):
    messages = [{"role": "user", "content": QUESTION}]
    chunks = client.chat.completions.create(
        model=f"consensus:{MODEL},{MODEL}", messages=messages, stream=True
    )
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "Paris" in "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert "".join(delta.content or "" for delta in deltas).strip()


def test_the_openai_sdk_knows_a_refusal(client):
    with pytest.raises(openai.NotFoundError, match="It changes files"):
        client.chat.completions.create(model="orchestrate", messages=[{"role": "user", "content": "Build."}])


def ask(*command, **env):
    return subprocess.run(
        [*command, QUESTION], env=os.environ | env, capture_output=True, text=True, input=""
    ).stdout


def test_llm_is_a_client(peers, served, scratch_home):
    model = {"model_id": "crew", "model_name": MODEL, "api_base": served.url, "api_key_name": "aia"}
    write(scratch_home / "llm/extra-openai-models.yaml", json.dumps([model]))
    write(scratch_home / "llm/keys.json", json.dumps({"aia": served.token}))
    assert "Paris" in ask(peers["llm"], "-m", "crew", LLM_USER_PATH=str(scratch_home / "llm"))


def test_aichat_is_a_client(peers, served, scratch_home):
    client = {"type": "openai-compatible", "name": "crew", "api_base": served.url, "api_key": served.token}
    config = {"model": "crew:aia", "clients": [{**client, "models": [{"name": "aia"}]}]}
    write(scratch_home / "config.yaml", json.dumps(config))
    assert "Paris" in ask(peers["aichat"], AICHAT_CONFIG_DIR=str(scratch_home))


def test_the_mcp_client_asks(ollama, scratch_home):
    async def ask_over_mcp():
        server = StdioServerParameters(command=AIA, args=["--serve-mcp"], env=os.environ | ollama.env)
        async with Client(server) as client:
            return await client.call_tool("ask", {"prompt": QUESTION, "models": MODEL})

    assert "Paris" in asyncio.run(ask_over_mcp()).content[0].text


def test_aia_asks_another_aia(aia, server, ollama):
    """The small model calls no tools, so the caller is scripted, and the one that it asks is real."""
    variables = {"HOME": os.environ["HOME"], **ollama.env}
    write(
        "crew.json", json.dumps({"name": "crew", "command": AIA, "args": ["--serve-mcp"], "env": variables})
    )
    server.script(Reply(tool_calls=[("ask", {"prompt": QUESTION, "models": MODEL})]))
    aia("--mcp", "crew.json", "--tool-approval", "approve", "ask another model")
    assert "Paris" in server.requests[-1].prompt
