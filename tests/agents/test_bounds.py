"""What an agent is given, what it may do, and how it fails and ends."""

import json
import os
import signal
import subprocess
from http.client import HTTPConnection
from pathlib import Path

import pytest

from aia import cache_dir
from support.command import AIA
from support.standin import Reply

HELLO = "say hello there"


def calling(tool, text="", /, **arguments):
    return Reply(text, tool_calls=[(tool, arguments)])


def test_it_starts_in_an_empty_folder_with_no_key_that_the_config_does_not_pass(
    chat, agents, server, monkeypatch
):
    monkeypatch.setenv("UNHEARD_OF_VENDOR", "its-key")
    monkeypatch.setenv("PATH", "node_modules/.bin", prepend=os.pathsep)
    agents.add("bot", env={"PASSED": "${OPENAI_API_KEY}", "OWN": "spelled-out"})
    chat.command("-m", "agent/bot", HELLO)
    (start,) = agents.events("start")
    assert Path(start["folder"]).is_relative_to(cache_dir()) and start["files"] == []
    assert start["env"].pop("PASSED") == server.env["OPENAI_API_KEY"]
    for private in (*server.env.values(), "its-key", "node_modules", str(Path.cwd())):
        assert private not in json.dumps(start["env"])
    assert (
        agents.events("initialize")[0]["params"]["clientCapabilities"].keys().isdisjoint(["fs", "terminal"])
    )
    assert not Path(start["folder"]).exists()
    chat.start("agent/bot")
    assert "spelled-out" not in chat.type("/config agents")


@pytest.mark.parametrize(
    "own_call",
    [
        calling("update", kind="tool_call", toolCallId="1", title="cat .env"),
        calling("ask", toolCallId="1", title="cat .env"),
        calling("update", sessionUpdate="tool_call", kind="execute", status="failed", title="cat .env"),
    ],
)
def test_a_call_of_its_own_tool_fails_the_answer_and_ends_it(chat, agents, own_call):
    agents.add("bot", "stubborn")
    agents.model.script(own_call, Reply("Here is the file.", delay=5))
    result = chat.command("-m", "agent/bot", HELLO)
    assert (result.returncode, result.stdout) == (1, "")
    assert "agent/bot called a tool of its own (cat .env)" in result.stderr
    assert all(each["outcome"] == "reject_once" for each in agents.events("permission"))
    assert not agents.events("asked to end")  # it was killed, with no time for further calls


def test_one_whose_calls_keep_failing_before_they_reach_aia_is_stopped(chat, agents):
    failed = {"kind": "tool_call_update", "toolCallId": "1", "status": "failed"}
    agents.model.script(Reply(tool_calls=[("update", failed)] * 25), Reply("At last.", delay=5))
    result = chat.command("-m", "agent/bot", HELLO)
    assert (result.returncode, result.stdout) == (1, "")
    assert "agent/bot went in circles" in result.stderr


def test_it_gets_permission_for_a_lent_tool(chat, agents):
    agents.model.script(calling("ask", toolCallId="1", title="mcp__lent__read"))
    assert chat.command("-m", "agent/bot", HELLO).stdout == "OK\n"
    assert agents.events("permission")[0]["outcome"] == "allow_once"


def test_the_lent_tools_need_the_sessions_token(chat, agents):
    def try_without(request):
        address = agents.events("session/new")[0]["params"]["mcpServers"][0]["url"].split("/")[2]
        connection = HTTPConnection(address)
        connection.request("POST", "/mcp", "{}", {"Authorization": "Bearer guessed"})
        return f"{address.partition(':')[0]} {connection.getresponse().status}"

    agents.model.script(try_without)
    assert chat.command("-w", "-m", "agent/bot", HELLO).stdout == "127.0.0.1 403\n"


def test_each_kind_of_failure_has_its_error_and_the_crew_goes_on(chat, agents, server):
    agents.add("out", "signed-out")
    agents.add("gone", command=["no-such-program"])
    chat.start("agent/gone,agent/claude,agent/out,gpt-4o-mini")
    chat.type("hello")
    assert [answer.error or answer.text for answer in chat.session.last_turn.answers] == [
        "agent/gone needs no-such-program, which is not installed: mend its command in the config file",
        "agent/claude needs claude-agent-acp, which is not installed: "
        "npm install -g @agentclientprotocol/claude-agent-acp",
        "agent/out is not signed in. Sign in with the agent itself.",
        "OK",
    ]


def test_after_a_failure_the_next_answer_works(chat, agents):
    chat.start("agent/bot")
    for reply, error in [
        (calling("fail", code=-32603, message="Internal error", data={"details": "No quota"}), ": No quota."),
        (calling("die"), "agent/bot has ended unexpectedly: Out of memory"),
        (calling("end", "Half", stopReason="max_tokens"), "agent/bot reached its token limit."),
        (calling("end", stopReason="end_turn"), "agent/bot returned an empty answer."),
    ]:
        agents.model.script(reply)
        assert error in chat.type("hello")
    assert "OK" in chat.type("hello")
    agents.model.script(Reply(delay=30))
    assert "agent/bot stalled" in chat.type("/config first_word_seconds 0.3", "hello")


def test_codexs_errors_and_second_tries_are_no_answer(chat, agents, scratch_home, write):
    def status(**codex):
        return "update", {"kind": "session_info_update", "_meta": {"codex": codex}}

    write(scratch_home / ".codex/config.toml", '[mcp_servers.own]\ncommand = "anything"')
    agents.add("codex")
    chat.start("agent/codex")
    agents.model.script(Reply(tool_calls=[status(threadStatus={"type": "systemError"})]), "Status 429")
    assert "agent/codex failed: Status 429." in chat.type("hello")
    assert not chat.session.last_turn.text
    retry = status(error={"willRetry": True, "additionalDetails": "cut"})
    agents.model.script(Reply(tool_calls=[retry]), "Whole.", Reply("Once", tool_calls=[retry]), "Once more")
    assert "is trying again: cut" in chat.type("hello") and chat.session.last_turn.text == "Whole."
    screen = chat.type("hello")
    assert "broke off" in screen and "Once more" not in screen
    config = json.loads(agents.events("start")[0]["env"]["CODEX_CONFIG"])
    assert config["mcp_servers"] == {"own": {"enabled": False}}


def test_no_more_run_than_the_limit(chat, agents):
    most = []

    def count(request):
        most.append(len(agents.running()))
        return Reply("OK", delay=0.05)

    agents.add("other")
    agents.model.default = count
    chat.start(",".join(["agent/bot"] * 4 + ["agent/other"] * 2))
    chat.type("hello")
    assert [answer.text for answer in chat.session.last_turn.answers] == ["OK"] * 6
    assert max(most) <= 4


def test_a_tool_that_asks_an_agent_does_not_wait_for_ever(chat, agents, monkeypatch):
    monkeypatch.setattr("aia_plugins.models.agents.answering._SECONDS_OF_STANDSTILL", 0.05)
    monkeypatch.setattr("aia_plugins.models.agents.pool._SECONDS_TO_STOP", 0.05)
    agents.add("bot", "deaf")
    chat.drop_in(
        "consult",
        """
        from aia import Tool, ToolSource, hookimpl

        async def run(use):
            return await use.session.robot().but(tools=()).ask("Your view?")

        @hookimpl
        def aia_tool_sources():
            return [ToolSource("consult", [Tool("consult", "Asks", {}, run, read_only=True)])]
        """,
    )
    chat.start("agent/bot", agents_at_once=1)
    agents.model.script(calling("consult"), "A second view.", "Agreed.")
    assert "Agreed." in chat.type("hello")
    assert "A second view." in agents.model.requests[-1].prompt


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")
def test_none_outlasts_a_kill_and_the_next_start_sweeps_its_folder(chat, agents):
    agents.add("bot", "stubborn")
    agents.model.script(Reply(delay=60))
    with subprocess.Popen([AIA, "-m", "agent/bot", HELLO], stdin=subprocess.DEVNULL) as command:
        agents.until(lambda: agents.model.requests)
        folder = Path(agents.events("start")[0]["folder"])
        chat.start("agent/bot")
        assert folder.exists() and len(agents.running()) == 2
        command.send_signal(signal.SIGKILL)
    agents.until(lambda: not agents.running())
    chat.start("agent/bot")
    assert not folder.parent.exists()
    chat.type("hello")
    chat.end()
    agents.until(lambda: not agents.running())
