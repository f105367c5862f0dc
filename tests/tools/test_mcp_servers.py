"""Servers on stdio: their tools, and their ways of going wrong."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from aia.testing import call
from support.mcp_server import PIXEL, definition, reading


def test_a_servers_tool_is_offered_called_and_shown(chat, use):
    chat.start(mcp_servers=[definition("a", tools=[reading("echo", description="Say it back")])])
    assert use(call("echo", word="hi")) == ['a.echo {"word": "hi"}']
    assert chat.requests[0].tools[0].description == "Say it back"
    assert "MCP server a connected: 1 tool\n" in chat.screen
    assert '→ echo word="hi"\n← echo a.echo {"word": "hi"} (' in chat.screen


def test_servers_connect_side_by_side_and_the_first_message_waits(chat, offered, until, tmp_path):
    gate = tmp_path / "gate"
    chat.start(
        mcp_servers=[definition("slow", tools=["s"], gate=str(gate)), definition("quick", tools=["q"])]
    )
    until(lambda: "quick connected" in chat.screen)
    assert chat.type("/mcp").startswith("Defined: 2  Connected: 1  Failed: 0  Connecting: 1\n")

    async def open_soon():
        asyncio.get_running_loop().call_later(0.1, gate.touch)

    chat.run(open_soon())
    assert offered() == ["s", "q"]


def test_paged_lists_are_followed_to_the_end(chat, offered):
    names = [f"t{n}" for n in range(7)]
    prompts, resources = [{"name": n} for n in names], {f"x://r/{n}": {"text": n} for n in names}
    chat.start(mcp_servers=[definition("a", tools=names, prompts=prompts, resources=resources, page=2)])
    assert offered() == names
    assert "t6" in chat.session.directives
    assert "x://r/t6" in chat.type("/resource")


def test_a_tool_that_appears_is_offered_in_the_next_round(chat):
    chat.start(mcp_servers=[definition("a", tools=[reading("grow")])])
    chat.model.reply(call("grow"), call("grown"), "Done.")
    chat.type("go")
    assert chat.requests[-1].messages[-1].text == "a.grown {}"


def test_only_except_and_prefix(chat, offered):
    tools = ["read_a", "read_b", "write"]
    first = definition("a", tools=tools, only=["read_*", "wrote"], prefix="fs", **{"except": "read_b"})
    chat.start(mcp_servers=[first, definition("b", tools=tools, only="write", prefix=True)])
    assert offered() == ["fs_read_a", "b_write"]
    assert "MCP server a has no tool 'wrote'. Did you mean write?" in chat.screen


@pytest.mark.parametrize(
    ("setting", "declined"),
    [(None, ["write"]), (True, ["look", "peek", "write"]), (False, []), (["peek"], ["peek", "write"])],
)
def test_requires_approval(chat, use, setting, declined):
    tools = [reading("look"), reading("peek"), "write"]
    chat.start(mcp_servers=[definition("a", tools=tools, requires_approval=setting)])
    results = use(call("look"), call("peek"), call("write"))
    assert [result.split()[2] for result in results if "Declined" in result] == declined


def test_a_server_gets_its_own_variables_and_no_keys(chat, use, monkeypatch, scratch_home):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdef")
    monkeypatch.setenv("WHERE", "there")
    env = {"PORT": 80, "FAST": True, "AT": "${WHERE}/x", "OR": "${UNSET_ONE:-else}"}
    chat.start(mcp_servers=[definition("a", tools=[reading("surroundings")], env=env, cwd="~")])
    seen = json.loads(use(call("surroundings"))[0].partition(" ")[2])
    assert [seen[key] for key in env] == ["80", "true", "there/x", "else"]
    assert Path(seen["cwd"]).samefile(scratch_home)
    assert not {"OPENAI_API_KEY", "WHERE"} & set(seen)


def test_structured_content_that_only_repeats_the_content_is_sent_once(chat, use):
    chat.start(mcp_servers=[definition("a", tools=[reading("raw")])])
    image = {"type": "image", "data": PIXEL, "mimeType": "image/png"}
    assert use(
        call("raw", content=[{"type": "text", "text": "A file."}], structuredContent={"content": "A file."}),
        call("raw", content=[image], structuredContent={"content": [image]}),
    ) == ["A file.", "[image: image/png, attached]"]


def test_each_kind_of_result_becomes_bounded_text(chat, use):
    chat.start(mcp_servers=[definition("a", tools=[reading("raw"), reading("big")])])
    blocks = [
        {"type": "image", "data": PIXEL, "mimeType": "image/png"},
        {"type": "resource_link", "uri": "x://y", "name": "y"},
        {"type": "resource", "resource": {"uri": "x://z", "text": "inside"}},
    ]
    mixed, summed_up, said_twice, data, failed, empty, broken, big = use(
        call("raw", content=blocks),
        call("raw", content=[{"type": "text", "text": "One."}], structuredContent={"n": 1}),
        call("raw", content=[{"type": "text", "text": "One."}], structuredContent={"result": "One."}),
        call("raw", content=[], structuredContent={"n": 1}),
        call("raw", content=[{"type": "text", "text": "no such row"}], isError=True),
        call("raw", content=[]),
        call("raw", content="not a list"),
        call("big", size=5_000_000),
    )
    assert mixed == "[image: image/png, attached]\n[Resource y: x://y]\ninside"
    assert (summed_up, said_twice) == ('One.\n{"n": 1}', "One.")
    assert (data, failed, empty) == ('{"n": 1}', "Error: no such row", "(no output)")
    assert broken.startswith("Error: MCP server a: its answer is not valid MCP: content")
    assert len(big) < 100_100 and "4,900,000 more characters" in big


def test_a_message_past_the_input_limit_is_refused(chat, use):
    chat.start(mcp_servers=[definition("a", tools=[reading("big")])], limits__input_mb=0.5)
    assert "larger than 0.5 MB (limits.input_mb)" in use(call("big", size=2_000_000))[0]
    assert use(call("big", size=3)) == ["xxx"]


def test_schemas_that_providers_refuse_are_mended(chat):
    either = {
        "type": "object",
        "oneOf": [{"properties": {"id": {}}}, {"properties": {"at": {"type": "array"}}}],
    }
    chat.start(mcp_servers=[definition("a", tools=["bare", {"name": "either", "inputSchema": either}])])
    chat.type("hi")
    assert [tool.parameters for tool in chat.requests[0].tools] == [
        {"type": "object", "properties": {}},
        {"type": "object", "properties": {"id": {}, "at": {"type": "array", "items": {}}}},
    ]


def test_broken_servers_are_named_and_the_rest_work(chat, use, log):
    def script(name, code, **more):
        return {"name": name, "command": sys.executable, "args": ["-S", "-c", code], **more}

    chat.start(
        mcp_servers=[
            {"name": "missing", "command": "no-such-program"},
            {"name": "lost", "command": sys.executable, "cwd": "/no/such/folder"},
            script("crashes", "import nope"),
            script("chatters", "print('Welcome!')"),
            definition("hangs", gate="never", timeout=2, child=True, log=log.path),
            definition("noisy", junk=True),
        ]
    )
    assert use(call("echo")) == ["noisy.echo {}"]
    report = chat.type("/mcp")
    assert report.startswith("Defined: 6  Connected: 1  Failed: 5\n")
    for name, error in {
        "missing": "cannot run no-such-program: No such file or directory.",
        "lost": "cannot enter /no/such/folder: No such file or directory.",
        "crashes": "it exited with status 1. Its log says: ModuleNotFoundError: No module named 'nope'",
        "chatters": "it exited with status 0. It printed something that is not MCP: Welcome!",
        "hangs": "no answer within 2 s (its timeout).",
    }.items():
        assert f"MCP server {name} failed: {error}" in chat.screen
        assert f"{name} (failed)\n  Error: {error}" in report
    assert log.survivors() == []


@pytest.mark.parametrize("habit", ["ignore", "exit"])
def test_an_older_server_that_mishandles_the_probe_still_connects(chat, use, habit):
    chat.start(mcp_servers=[definition("a", probe=habit, timeout=9)])
    assert use(call("echo")) == ["a.echo {}"]
    assert "failed" not in chat.screen


def test_a_server_that_dies_is_named_and_starts_again_with_the_next_message(chat, use, log):
    dying = definition("a", tools=[reading("die"), reading("ping")], child=True, log=log.path)
    chat.start(mcp_servers=[dying, definition("b")])
    died, other = use(call("die"), call("echo"))
    assert died == "Error: MCP server a: it exited with status 3. Its log says: Error: out of cheese"
    assert other == "b.echo {}"
    assert chat.type("/mcp").count("Defined: 2  Connected: 1  Failed: 1") == 1
    assert use(call("ping")) == ["a.ping {}"]
    chat.end()
    assert len(log.values("pid")) == 4 and log.survivors() == []


def test_a_call_that_times_out_is_cancelled_on_the_server(chat, use, log, until):
    chat.start(
        mcp_servers=[definition("a", tools=[reading("sleep")], log=log.path)], limits__tool_seconds=0.1
    )
    assert use(call("sleep", seconds=99)) == [
        "Error: sleep gave no result within 0.1 s (limits.tool_seconds)."
    ]
    until(lambda: "notifications/cancelled" in log.values("method"))
    chat.type("/config tool_seconds 60")
    assert use(call("sleep", seconds=0)) == ['a.sleep {"seconds": 0}']


def test_no_process_outlives_the_session(chat, log):
    stubborn = definition("a", stubborn=True, child=True, log=log.path)
    chat.start(mcp_servers=[stubborn, definition("b", child=True, log=log.path)])
    chat.type("hi")
    chat.end()
    assert len(log.values("pid")) == 4 and log.survivors() == []


def test_servers_follow_the_settings_and_outlast_a_reload(chat, offered, log):
    chat.start(mcp_servers=[definition("a", tools=["x"], log=log.path), definition("b", tools=["y"])])
    assert offered() == ["x", "y"]
    chat.type("/config mcp_skip b")
    assert offered() == ["x"]
    chat.drop_in("other", "")
    chat.type("/config mcp_skip none")
    assert offered() == ["x", "y"]
    assert len(log.values("pid")) == 1
    assert "Connected: 2" in chat.type("/mcp restart a")
    assert len(log.values("pid")) == 2
    chat.type("/config no_mcp true")
    assert offered() == []


def test_restart_reads_a_mended_file(chat, write, offered):
    chat.start(mcp_files=write("m.json", {"mcpServers": {"a": {"command": "no-such-program"}}}))
    assert offered() == []
    write("m.json", {"mcpServers": {"a": definition("a")}})
    assert "Defined: 1  Connected: 1  Failed: 0" in chat.type("/mcp restart")
    assert "There is no MCP server 'aa'. Did you mean a?" in chat.type("/mcp restart aa")
