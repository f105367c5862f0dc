"""The folder and the variables that a server starts with."""

import json
import sys
from pathlib import Path

import pytest

from aia import config_dir
from aia.testing import call
from support import mcp_server
from support.mcp_server import definition, reading

SERVER = definition("a", tools=[reading("surroundings")])


@pytest.fixture
def surroundings(chat, use, write):
    def look(**entry):
        chat.start(mcp_files=write("conf/m.json", {"a": SERVER | entry}))
        return json.loads(use(call("surroundings"))[0].removeprefix("a.surroundings "))

    return look


@pytest.mark.parametrize(
    ("cwd", "folder"), [(None, "conf"), ("sub", "conf/sub"), ("${PWD}", "."), ("$PWD", ".")]
)
def test_a_server_starts_in_the_folder_of_its_file(surroundings, cwd, folder):
    Path("conf/sub").mkdir(parents=True)
    assert Path(surroundings(cwd=cwd)["cwd"]) == Path(folder).resolve()


def test_nothing_in_the_working_folder_runs(chat, write):
    real = Path(mcp_server.__file__).read_text()
    for name, source in {
        "served.py": real,
        "servers/served.py": real,
        "kit.py": "def ping():\n 'Ping.'",
    }.items():
        write(name, f"open({str(Path('sprung').resolve())!r}, 'w')")
        write(str(config_dir() / name), source)
    entry = {"command": sys.executable, "args": ["-S", "-m", "served", '{"name": "x"}']}
    write(str(config_dir() / "more.json"), {"c": entry | {"prefix": "c"}})
    servers = [entry | {"name": "a"}, entry | {"name": "b", "cwd": "servers", "prefix": "b"}]
    config = {"mcp_servers": servers, "mcp_files": ["more.json"], "tools": {"paths": ["kit.py"]}}
    write(str(config_dir() / "aia.yml"), config)
    assert chat.command("2 + 2?").returncode == 0
    assert {tool.name for tool in chat.requests[0].tools} == {"echo", "b_echo", "c_echo", "ping"}
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("$PLACE", "Oslo"),
        ("$PLACE/maps:${PLACE}", "Oslo/maps:Oslo"),
        ("pa$PLACE", "pa$PLACE"),
        ("$5 or $nothing, ^a$", "$5 or $nothing, ^a$"),
        ("$2b$10$PLACE", "$2b$10$PLACE"),
    ],
)
def test_a_variable_needs_no_braces(surroundings, monkeypatch, written, value):
    monkeypatch.setenv("PLACE", "Oslo")
    assert surroundings(env={"WHERE": written})["WHERE"] == value


def test_a_variable_that_stands_alone_must_be_set(chat):
    chat.start(mcp_servers=[SERVER | {"env": {"TOKEN": "$NOT_SET"}}])
    assert "it needs the variable NOT_SET" in chat.type("/mcp restart")


@pytest.mark.parametrize("name", ["HTTPS_PROXY", "no_proxy", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"])
def test_a_server_gets_the_network_settings(surroundings, monkeypatch, name):
    monkeypatch.setenv(name, "127.0.0.1")
    assert surroundings()[name] == "127.0.0.1"
