"""aia-llm with `llm` itself, which goes in a folder of its own so that `make test` stays without it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from aia import config_dir
from support.command import ROOT
from support.standin import Reply

PLUGIN = ROOT / "plugins_contrib/aia-llm"


@pytest.fixture(scope="session")
def with_llm():
    """The variable that lets AIA's Python import `llm`, and its plugin for Claude."""
    folder = Path(sys.prefix) / "real/llm"
    if not (folder / "llm_anthropic.py").exists():
        install = ["pip", "install", "--python", sys.executable, "--target", folder, "llm", "llm-anthropic"]
        subprocess.run([sys.executable, "-m", "uv", "-q", *install], check=True)
    return {"PYTHONPATH": str(folder)}


def test_the_plugins_own_tests_pass(with_llm):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=PLUGIN, env=os.environ | with_llm, capture_output=True, text=True)
    assert result.returncode == 0 and "skipped" not in result.stdout, result.stdout


@pytest.fixture
def run(with_llm, aia):
    """Runs the command with the plugin."""
    (config_dir() / "plugins").mkdir(parents=True)
    (config_dir() / "plugins/aia_llm.py").symlink_to(PLUGIN / "aia_llm.py")
    return lambda *arguments, **options: aia(*arguments, env=with_llm, **options)


def test_its_models_are_listed(run):
    assert "llm/anthropic/claude-haiku" in run("--list-models", "llm/ haiku").stdout


def test_an_answer_that_uses_all_its_tokens_is_incomplete(run, server):
    server.script(Reply("One, two", usage=(10, 5), finish="length"))
    result = run("-m", "llm/gpt-4o-mini", "--max-tokens", "5", "count to ten")
    assert result.returncode == 1 and "reached its token limit" in result.stderr


@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-haiku-4.5"])
def test_a_real_plugin_holds_a_conversation(run, server, model):
    server.script("Hello, Ann.", "You are Ann.")
    result = run("-m", f"llm/{model}", "--script", "-", input="I am Ann.\nWho am I?\n")
    assert "You are Ann." in result.stdout, result.stderr
    assert server.requests[1].turns == [
        ("user", "I am Ann."),
        ("assistant", "Hello, Ann."),
        ("user", "Who am I?"),
    ]
