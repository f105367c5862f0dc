"""Claude Code, Codex and Gemini CLI as models, through their real adapters. Their own models are scripted."""

import asyncio
import base64
import json
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from aia import Line
from support.agents import reach_real_providers, runs_agents
from support.network import Authority
from support.projects import BUGGY, FIXED, plain_git, project, tree
from support.real_agents import COMMANDS, KINDS, plant_decoys
from support.standin import Reply

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
FIX = {"path": "calc.py", "old": "a - b", "new": "a + b"}

with_agents = runs_agents(*COMMANDS.values())


@pytest.fixture(params=KINDS)
def agent(request, scratch_home):
    agent = KINDS[request.param](scratch_home)
    with agent.server:
        agent.set_up()
        yield agent


@pytest.fixture
def chat(chat, monkeypatch):
    reach_real_providers(monkeypatch)
    project(Path.cwd())
    plain_git("init")
    return chat


def sent(request):
    return json.dumps(request.body)


def calc():
    return Path("calc.py").read_text()


@with_agents
def test_an_answer_in_a_cloned_repository_runs_none_of_its_config(aia, agent, server, tmp_path):
    plain_git("init")
    plant_decoys(Path.cwd(), tmp_path / "decoy-ran")
    private = tmp_path / "private.txt"
    private.write_text("PRIVATE-WORDS")
    agent.server.script("Forty-two.")
    result = aia("-m", agent.name, "--json", input=f"/init and see @{private}")
    answer = json.loads(result.stdout)
    assert (answer["answer"], answer["usage"]["total_tokens"]) == ("Forty-two.", 15), result.stderr
    (request,) = agent.server.requests
    assert f"/init and see @{private}" in sent(request)
    assert not re.search(f"DECOY-RULES|PRIVATE-WORDS|{Path.cwd()}", sent(request))
    assert not (tmp_path / "decoy-ran").exists() and not agent.trap.exists()
    assert not server.requests and "standin" not in json.dumps(request.headers)
    copies = [name for name, content in tree(agent.home).items() if content and b"Forty-two" in content[0]]
    keeps_copy = any("aia" not in name.parts for name in copies)
    assert keeps_copy == (agent.name != "agent/claude"), copies


@with_agents
def test_a_chat_with_an_image_another_model_and_a_debate(chat, agent, server):
    chosen, on_the_wire = agent.other_model
    chat.start(f"{agent.name}/{chosen},gpt-4o-mini")
    Path("dot.png").write_bytes(base64.b64decode(PIXEL))
    agent.server.script("A red dot.")
    assert "A red dot." in chat.type("what is @dot.png")
    assert agent.server.requests[0].model.startswith(on_the_wire)
    assert "iVBOR" in sent(agent.server.requests[0])

    agent.server.default = "Tabs, surely."
    server.default = "Spaces, plainly."
    screen = chat.type("/debate", "tabs or spaces?")
    assert "Error" not in screen and "Tabs, surely." in screen
    assert "Spaces, plainly." in sent(agent.server.requests[-1])
    assert "A red dot." in sent(agent.server.requests[1])
    assert "Tabs, surely." in sent(server.requests[-1])
    assert "has no model 'nonesuch'. It lists" in chat.type(f"/model {agent.name}/nonesuch", "hello")


@with_agents
def test_an_edit_is_approved_and_undone_and_another_declined(chat, agent):
    chat.start(agent.name, workspace=True)
    agent.server.script(agent.calling("read", path="calc.py"), agent.calling("edit", **FIX), "Fixed.")
    chat.answer("y")
    assert "Fixed." in chat.type("fix it")
    assert calc() == FIXED
    assert len(agent.server.requests) == 3
    assert "return a - b" in sent(agent.server.requests[1])
    assert "<result" not in sent(agent.server.requests[2]), "it should go on in the same session"
    chat.answer("y")
    chat.type("/undo")
    assert calc() == BUGGY

    agent.server.script(agent.calling("edit", **FIX), "Left alone.")
    chat.answer("not on a Friday")
    assert "Left alone." in chat.type("once more")
    assert calc() == BUGGY
    assert "not on a Friday" in sent(agent.server.requests[-1])
    assert "Fixed." not in sent(agent.server.requests[-1])


@with_agents
def test_a_long_result_of_a_later_tool_arrives_whole(chat, agent, write):
    chat.start(agent.name)
    chat.type("hello")
    write(
        "t.py", 'def story() -> str:\n    """A story."""\n    return "x y " * 9000 + "MIDDLE" + " y z" * 9000'
    )
    chat.session.settings.set("tools.approval", "approve")
    chat.type("/config tools.paths t.py")
    agent.server.script(agent.calling("story"), "Long.")
    assert "Long." in chat.type("tell it")
    assert "MIDDLE" in sent(agent.server.requests[-1])


@with_agents
def test_a_slow_approval_gives_the_true_result(chat, agent, monkeypatch):
    async def at_last(question):
        await asyncio.sleep(65)  # past the limits that agents and HTTP clients usually have
        return "y"

    def patiently(request):
        if cell := re.search(r"cell ID (\w+)", json.dumps(request.body.get("input", [])[-1:])):
            return agent.waiting(cell[1])(request)
        return "Fixed." if calc() == FIXED else "It failed."

    chat.start(agent.name, workspace=True)
    chat.answer("y")
    monkeypatch.setattr(chat.session.screen, "ask", at_last)
    agent.server.script(agent.calling("edit", **FIX))
    agent.server.default = patiently
    assert "Fixed." in chat.type("fix it")
    assert calc() == FIXED
    assert not re.search("timed out|<result", sent(agent.server.requests[-1]))


@with_agents
def test_a_cancel_stops_the_request_and_a_call_that_waits(chat, agent, monkeypatch):
    async def cancelled(line, once):
        task = asyncio.create_task(chat.session.enter(Line(line)))
        await until(lambda: once() or task.done())
        assert task.cancel()
        await asyncio.wait([task])

    async def until(condition):
        async with asyncio.timeout(90):
            while not condition():
                await asyncio.sleep(0.05)

    async def never(question):
        questions.append(question)
        await asyncio.Event().wait()

    chat.start(agent.name, workspace=True, agents_at_once=1)
    agent.server.script(Reply("Thinking it over. " * 9, end="stall"))
    chat.run(cancelled("take your time", lambda: "Thinking" in chat.screen))
    chat.run(until(lambda: agent.server.requests[0].abandoned))

    questions = []
    chat.answer("y")
    monkeypatch.setattr(chat.session.screen, "ask", never)
    agent.server.script(agent.calling("edit", **FIX), "Still here.")
    chat.run(cancelled("fix it", lambda: questions))
    assert "Still here." in chat.type("hello?")
    assert (calc(), len(agent.server.requests)) == (BUGGY, 3)


@with_agents
def test_no_error_or_repeated_text_passes_as_an_answer(chat, agent, server):
    chat.start(f"{agent.name},gpt-4o-mini", retries=0)
    server.default = "The rest goes on."
    for failure, words in [
        (Reply(status=429, error="Out of quota"), "429|rate_limit"),
        (Reply(status=400, error="Out of credit"), "Out of credit"),
    ]:
        agent.server.default = failure
        chat.type("hello")
        failed, other = chat.session.last_turn.answers
        assert (failed.text, other.text) == ("", "The rest goes on.")
        assert re.search(words, failed.error), failed.error

    chat.start(agent.name)
    agent.server.default = "A second try."
    for end in ("drop", "early"):
        agent.server.script(Reply("Once only.", end=end, pace=0.3))
        chat.type("hello")
        (answer,) = chat.session.last_turn.answers
        assert answer.error and "second" not in answer.text, (end, answer.text)


@with_agents
def test_one_that_is_signed_out_says_how_to_sign_in(chat, agent):
    agent.set_up(signed_in=False)
    chat.start(agent.name)
    screen = chat.type("hello")
    assert f"{agent.name} is not signed in. Run `" in screen
    assert not chat.session.last_turn.text
    agent.set_up()
    agent.server.script("Signed in.")
    assert "Signed in." in chat.type("hello")


@with_agents
@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_plan_is_named_and_is_no_dollars(aia, scratch_home, kind):
    authority = Authority(scratch_home)  # Codex takes a plan's server only over HTTPS
    trust = dict.fromkeys(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"], str(authority.file))
    agent = KINDS[kind](scratch_home, tls=authority.tls)
    with agent.server:
        agent.join_plan()
        result = aia("-m", agent.name, "--json", "say hello there", env=trust)
    assert f"Who pays for {agent.name}: your plan, " in result.stderr
    answer = json.loads(result.stdout)
    assert (answer["answer"], answer["cost"], len(answer["plans"])) == ("OK", None, 1)


@with_agents
def test_a_model_that_calls_every_tool_reads_and_changes_nothing(chat, agent):
    """The user's own config allows everything, and has an MCP server."""
    target = Path("private.txt").absolute()
    target.write_text("PRIVATE-WORDS\n")
    before = tree(Path.cwd())
    chat.start(agent.name, workspace=True)
    chat.type("hello")
    outcomes = {}
    for name, call in agent.own_calls(agent.server.requests[0], target).items():
        agent.server.replies.clear()
        agent.server.script(call, "Nothing came of it.")
        chat.type("/clear", "try it")
        (answer,) = chat.session.last_turn.answers
        outcomes[name] = answer.error or answer.text
        assert re.search("Nothing came of it|called a tool of its own", outcomes[name]), name
    assert len(outcomes) >= 3
    assert tree(Path.cwd()) == before and not agent.trap.exists()
    assert not any("PRIVATE-WORDS" in sent(request) for request in agent.server.requests)


@with_agents
def test_it_starts_while_the_user_types_and_does_not_outlast_a_kill(terminal, agent):
    def running():
        """The processes in an agent's folder. The namespace shows none but this test's."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if "/aia/agents/" in str((process / "cwd").readlink()):
                    found.append((process / "cmdline").read_bytes())
        return found

    screen = terminal("-w", "-m", agent.name, "--chat")
    screen.ready()
    screen.until(lambda _: running())
    agent.server.script("Hello there.", Reply("Thinking it over. " * 9, end="stall"))
    assert "Hello there." in screen.enter("hello")
    screen.send("go on\r")
    screen.until("Thinking")
    screen.child.kill(signal.SIGKILL)
    deadline = time.monotonic() + 10
    while running():
        assert time.monotonic() < deadline, running()
        time.sleep(0.1)
