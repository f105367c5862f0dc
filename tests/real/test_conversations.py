"""Steering and saved chats with a real model, on a real server of both protocols."""

import json
import re

import pytest


@pytest.fixture
def ask(aia, ollama):
    return lambda *arguments, **options: aia("-t", "0", *arguments, env=ollama.env, timeout=600, **options)


def test_a_chat_is_continued_in_the_other_protocol(ask):
    assert "Paris" in ask("-m", "openai/smol", "What is the capital of France?").stdout
    lines = "/config model_switch_history keep\n/model anthropic/smol\nAnd of Italy?\n/cost\n"
    result = ask("--continue", "--script", "-", input=lines)
    assert "Rome" in result.stdout
    first, second = (
        int(re.search(rf"{api}/smol,(\d+)", result.stderr)[1]) for api in ("openai", "anthropic")
    )
    assert 0 < first < second


def test_compact_rescues_a_conversation_that_no_longer_fits(ask, aia, server):
    server.default = "Noted."
    filler = "The lighthouse is red and white. " * 700
    assert aia("-m", "gpt-4o-mini", filler).returncode == 0
    lines = "What colour is the lighthouse?\n/compact\n/retry\n"
    result = ask("--continue", "-m", "ollama/smol", "--json", "--script", "-", input=lines)
    refused, answered = map(json.loads, result.stdout.splitlines())
    assert "/compact" in refused["error"] and "summarised in parts" in result.stderr
    assert answered["answer"], result.stderr
