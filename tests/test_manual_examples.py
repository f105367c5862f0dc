"""The shell, YAML and chat examples on every page of docs/. Each area's tests run its Python examples."""

import os
import re
import shlex
import shutil

import pytest

from aia import TooLong, config_dir
from support.command import BIN
from support.examples import PAGES, blocks
from support.projects import has_bubblewrap
from support.terminal import PROMPT
from support.workplace import answer, furnish, write

SLOW = r"\b(pip|pipx|tool) install\b|\bmake (bench|test)|-m benchmarks"  # installing is for tests/real
KEYS = {PROMPT: "exit\r", "Value for subject:": "CRDTs\r"}
STUBS = {"git": "echo +a new line", "say": "cat >/dev/null", "espeak-ng": "cat >/dev/null"}


@pytest.fixture(autouse=True)
def no_model_download(scratch_home, monkeypatch):
    monkeypatch.setenv("AIA_SEARCH__VECTORS", "false")


def examples(*languages, keep):
    return [
        pytest.param(code, id=f"{page}-{number}")
        for page in PAGES
        for number, code in enumerate(code for language in languages for code in blocks(page, language))
        if keep(page, code)
    ]


@pytest.mark.parametrize("script", examples("sh", keep=lambda _, code: not re.search(SLOW, code)))
def test_commands(terminal, server, scratch_home, script):
    if "jq " in script and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    if "--sandbox" in script and not has_bubblewrap():
        pytest.skip("needs bubblewrap")
    furnish(scratch_home)
    for name, body in STUBS.items():
        write(scratch_home / "bin" / name, f"#!/bin/sh\n{body}\n").chmod(0o700)
    server.default = lambda request: answer(request.prompt)
    script = re.sub(r"(--resume|--delete-session) \w+", r"\1 $(aia --list-sessions | cut -c-10)", script)
    path = os.pathsep.join([str(scratch_home / "bin"), str(BIN), os.environ["PATH"]])
    screen = terminal(
        shell=f"set -e\n{script}\necho FINISHED", env={"PATH": path, "OLLAMA_API_BASE": server.url}
    )
    answered = 0

    def questions(text):
        return re.findall("|".join(map(re.escape, KEYS)), text)

    while "FINISHED" not in screen.until(lambda text: "FINISHED" in text or questions(text)[answered:]):  # noqa: B023
        screen.send(KEYS[questions(screen.text)[answered]])
        answered += 1
    assert screen.finish() == 0 and not re.search("Error|failed|Unknown", screen.text), screen.text


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_completion_in_bash(terminal):
    (line,) = (line for line in blocks("settings.md", "")[0].splitlines() if "bash" in line)
    screen = terminal(shell=shlex.join(["bash", "-c", f"{line}; complete -p aia"]))
    assert screen.finish() == 0 and "_aia_completion aia" in screen.text


@pytest.mark.parametrize(
    "text", examples("yaml", keep=lambda page, code: page != "mcp.md" and "gateway.yml" not in code)
)
def test_settings(chat, scratch_home, text):
    furnish(scratch_home)
    write(config_dir() / "aia.yml", text)
    settings = chat.start(None).settings
    assert "file" in map(settings.source, settings.declared) and chat.screen == ""


@pytest.mark.parametrize(
    "dialogue",
    examples("", "text", keep=lambda page, code: page != "mcp.md" and re.match(r"(#=> )?/\w", code)),
)
def test_directives(chat, scratch_home, dialogue):
    furnish(scratch_home)
    chat.type("one", "two", "three")
    if "/compact" in dialogue:
        chat.model.reply(TooLong("The context is full."))
        chat.type("four")
        chat.session.failed = False
    lines = [line.removeprefix("#=> ") for line in dialogue.splitlines() if line != "..."]
    shown = chat.type(*(line for line in lines if line.startswith("/")))
    assert not chat.session.failed, shown
    for line in lines:
        assert line.startswith("/") or re.search(re.sub(r"tf\\-\w+", r"tf-\\w+", re.escape(line)), shown)
