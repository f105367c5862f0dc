"""Server definitions, as people write them."""

import json
import shlex
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia import AiaError
from aia.testing import call
from aia_plugins.tools.mcp.definitions import define
from aia_plugins.tools.mcp.files import entries
from aia_plugins.tools.mcp.secrets import hide_secrets, without_secrets
from support.mcp_server import definition

SERVER = {key: value for key, value in definition("a").items() if key != "name"}
TEXT = json.dumps(SERVER)


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{"a": {TEXT}, "b": {{"command": "x", "disabled": true}}}}, "globalShortcut": ""}}',
        f'{{"servers": {{"a": {{"type": "stdio", "autoApprove": [], {TEXT[1:]}}}, "inputs": []}}',
        f'{{"mcp": {{"servers": {{"a": {TEXT}}}}}}}',
        f'// mine, "really"\n{{"mcpServers": {{ /* , }} */ "_note": "http://x", "a": {TEXT},\n}},}}',
        f'{{"a": {TEXT}}}',
        TEXT,
        json.dumps([{"name": "a", **SERVER}]),
        json.dumps({"command": shlex.join([SERVER["command"], *SERVER["args"]])}),
        json.dumps({"command": SERVER["command"], "args": shlex.join(SERVER["args"]), "env": None}),
    ],
    ids=["claude", "vscode", "settings", "comments", "bare", "one", "list", "command-line", "args-line"],
)
def test_every_shape_gives_the_same_server(chat, write, text):
    chat.start(mcp_files=write("a.json", text))
    assert chat.type("hi").startswith("MCP server a connected: 1 tool\n")
    assert chat.screen.count("MCP") == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(chat, offered, encoding):
    path = Path("mes outils é.json")
    path.write_text(json.dumps({"mcpServers": {"a": SERVER}}, indent=2), encoding, newline="\r\n")
    chat.start(mcp_files=str(path))
    assert offered() == ["echo"]


def test_the_config_file_takes_a_list_or_names(chat, write, offered, scratch_home):
    for servers in ([{"name": "a", **SERVER}], {"a": SERVER}):
        write(scratch_home / ".config/aia/aia.yml", {"mcp_servers": servers})
        chat.start()
        assert offered() == ["echo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n/* a\nb */ "mcpServers": {\n"a" {}}}', "m.json, line 4: broken JSON"),
        ("{“mcpServers”: {}}", "line 1: .*straight double quotes"),
        ('{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}}', "'mcpServers' is there twice"),
    ],
)
def test_a_broken_file_stops_the_start(chat, write, text, message):
    with pytest.raises(AiaError, match=message):
        chat.start(mcp_files=write("m.json", text))


def test_a_bad_entry_fails_alone(chat, write, offered):
    bad = {
        "it needs either a command or a url": {"comand": "x"},
        "its command is empty": {"command": "${NOT_SET_HERE:-}"},
        "bad url": {"url": "localhost:8000"},
        "bad args": {"command": "x", "args": [["y"]]},
        "bad timeout": {"command": "x", "timeout": "soon"},
        "bad requires_approval": {"command": "x", "requires_approval": "perhaps"},
        "it needs the variable NOT_SET_HERE": {"command": "x", "env": {"A": "${NOT_SET_HERE}"}},
        "the header X holds a line break": {"url": "http://127.0.0.1/", "headers": {"X": "a\r\nY: b"}},
        "expected keys such as": "npx x",
    }
    servers = {f"s{n}": entry for n, entry in enumerate(bad.values())}
    chat.start(mcp_files=write("m.json", {"mcpServers": {**servers, "a": SERVER}}))
    assert offered() == ["echo"]
    for n, message in enumerate(bad):
        assert f"MCP server s{n} failed: {message}" in chat.screen
    assert "unknown key 'comand'. Did you mean command?" in chat.screen


@pytest.mark.parametrize(("written", "seconds"), [(8, 8), (999, 999), (8000, 8), ("30", 30)])
def test_a_large_timeout_is_in_milliseconds(chat, written, seconds):
    session = chat.start(mcp_servers=[definition("a", timeout=written)])
    assert chat.run(session.tools())[0].timeout == seconds


def test_use_and_skip(chat, offered):
    servers = [definition(name, tools=[name]) for name in ("one", "two", "three")]
    chat.start(mcp_servers=servers, mcp_use="ONE,two", mcp_skip="two")
    assert offered() == ["one"]
    assert "Defined: 3  Connected: 1  Failed: 0  Off: 2" in chat.type("/mcp")
    with pytest.raises(AiaError, match=r"There is no MCP server 'tow'. Did you mean two\?"):
        chat.start(mcp_servers=servers, mcp_skip="tow")


def test_secrets_in_definitions_are_never_shown(chat):
    keys = [f"hush{n}-0123456789" for n in range(8)]
    complains = 'echo "Error: $DB_PASSWORD $*" >&2'
    arguments = [
        "-c",
        complains,
        "sh",
        "--api-key",
        keys[0],
        f"pg://me:{keys[1]}@db",
        f"--token={keys[2]}",
        "plain",
    ]
    remote = {
        "bearer_token": keys[4],
        "headers": {"X-Key": keys[5]},
        "url": f"https://x/{'hush1234' * 5}/mcp?a=b&apiKey={keys[6]}",
    }
    servers = [
        {"name": "a", "command": "sh", "args": arguments, "env": {"DB_PASSWORD": keys[3], "B": "${HOME}"}},
        {"name": "b", **remote, "disabled": True},
    ]
    chat.start(mcp_servers=servers)
    chat.type("hi", "/mcp", "/config mcp_servers")
    assert (
        "Its log says: Error: [secret] --api-key [secret] pg://me:[secret]@db --token=[secret] plain"
        in chat.screen
    )
    assert "hush" not in chat.screen
    assert "${HOME}" in chat.screen and "a=b&apiKey=[secret]" in chat.screen


def test_paths_in_the_config_file_start_at_its_folder(chat, write, offered, scratch_home):
    config = scratch_home / ".config/aia"
    write(config / "aia.yml", {"mcp_files": ["m.json"], "tools": {"paths": ["kit"]}})
    for folder, name in ((config, "mine"), (Path(), "cloned")):
        write(folder / "m.json", definition("a", tools=[f"{name}_server"]))
        write(folder / "kit/t.py", f'def {name}():\n "A tool."')
    assert sorted(offered()) == ["mine", "mine_server"]


def test_ordinary_values_are_not_taken_for_secrets(chat, use):
    plain = ["mcp-monkey", "localhost:8080", "https://login.example.com/2024", "ssh://git@example.com"]
    server = definition("a", env={"AUTH_URL": plain[2]})
    chat.start(mcp_servers=[{**server, "args": [*server["args"], *plain]}])
    assert use(call("echo", all=plain)) == [f"a.echo {json.dumps({'all': plain})}"]


def test_debug_shows_a_servers_log(chat):
    chat.start(
        mcp_servers=[{"name": "a", "command": "sh", "args": ["-c", "echo one >&2"]}], flags__debug=True
    )
    assert "a: one\n" in chat.type("hi")


KEYS = st.sampled_from(
    [
        *("mcpServers", "name", "command", "args", "env", "cwd", "url", "headers", "bearer_token", "type"),
        *("timeout", "prefix", "only", "except", "requires_approval", "group", "disabled", "a"),
        *("oauth", "client_id", "scopes", "grant", "instructions"),
    ]
)
TEXTS = st.text("ab /*,}]\"\\'${~=[\0", max_size=8) | st.sampled_from(
    ["http://127.0.0.1/", "http://[", "${HOME}"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)


def test_any_json_is_read_unchanged_and_gives_a_definition_or_a_reason(chat, write):
    session = chat.start(flags__no_mcp=True, mcp_files=write("m.json", {"a": SERVER}))

    @given(
        st.sampled_from([{"command": "x"}, {"url": "http://127.0.0.1/"}]),
        st.dictionaries(KEYS, VALUES, max_size=3),
    )
    @settings(suppress_health_check=list(HealthCheck))
    def check(base, more):
        entry = base | more
        Path("m.json").write_text(f'{{"mcpServers": /* "x" */ {{"s": {json.dumps(entry)}, // , }}\n}}}}')
        assert entries(session) == {"s": (entry, Path.cwd())}
        defined = define("s", entry, Path.cwd(), lambda warning: None)
        assert defined.problem or defined.disabled or defined.command or defined.url
        hide_secrets(session, defined)
        assert without_secrets([entry])[0].keys() == entry.keys()

    check()
