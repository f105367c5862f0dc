"""A session's children use its MCP servers and its loaded tool files."""

import asyncio

import pytest

from aia import AiaError, parallel
from support.mcp_server import definition


async def tools_of_child(session, **settings):
    async with session.child(settings=settings) as child:
        return [tool.name for tool in await child.tools()]


def test_children_share_one_process(chat, log):
    session = chat.start(mcp_servers=[definition("a", log=log.path)])
    assert chat.run(parallel(tools_of_child(session) for _ in range(20))) == [["echo"]] * 20
    assert chat.run(tools_of_child(session)) == ["echo"]
    assert len(log.values("pid")) == 1


def test_a_child_can_go_without_the_servers(chat, offered):
    session = chat.start(mcp_servers=[definition("a")])
    assert chat.run(tools_of_child(session, no_mcp=True)) == []
    assert offered() == ["echo"]


def test_a_cancelled_child_leaves_the_others_their_tools(chat, tmp_path):
    gate = tmp_path / "gate"
    session = chat.start(mcp_servers=[definition("a", gate=str(gate))])
    with pytest.raises(TimeoutError):
        chat.run(asyncio.wait_for(tools_of_child(session), 0.05))
    gate.touch()
    assert chat.run(tools_of_child(session)) == ["echo"]


def test_children_share_a_loaded_file(chat, write):
    write("kit.py", 'print("loaded", file=open("loads", "a"))\ndef ping():\n "Ping."')
    session = chat.start(tools__paths="kit.py")
    assert chat.run(parallel(tools_of_child(session) for _ in range(5))) == [["ping"]] * 5
    with open("loads") as loads:
        assert loads.read() == "loaded\n"


@pytest.mark.parametrize("settings", [{"tools.paths": "broken"}, {"mcp_files": "broken"}])
def test_a_broken_file_stops_every_child(chat, write, settings):
    write("broken", "{")
    session = chat.start()
    session.settings.override(*next(iter(settings.items())))
    for _ in range(2):
        with pytest.raises(AiaError, match="broken"):
            chat.run(tools_of_child(session))
