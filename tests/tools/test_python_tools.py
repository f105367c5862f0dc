import json
import sys
from pathlib import Path

import pytest

from aia import AiaError, ToolCall
from aia.testing import call


@pytest.fixture
def start(chat, write):
    def load(source, **settings):
        return chat.start(tools__paths=write("t.py", source), tools__approval="approve", **settings)

    return load


def test_public_functions_with_docstrings_are_tools(chat, start, offered):
    start('''
        import functools
        from os.path import join
        from typing import Annotated, Literal
        from pydantic import Field

        def convert(amount: Annotated[float, Field(description="How much")], to: Literal["c", "f"] = "c"):
            """Convert a temperature."""

        @functools.cache
        def cached(n: int):
            """Remember."""

        def undocumented(): ...

        def _private():
            """Not for models."""
    ''')
    assert offered() == ["convert", "cached"]
    tool = chat.requests[0].tools[0]
    assert tool.description == "Convert a temperature."
    assert tool.parameters == {
        "type": "object",
        "additionalProperties": False,
        "required": ["amount"],
        "properties": {
            "amount": {"type": "number", "description": "How much"},
            "to": {"type": "string", "enum": ["c", "f"], "default": "c"},
        },
    }


def test_arguments_are_checked_and_converted_and_results_become_json(start, use):
    start('''
        from __future__ import annotations
        import dataclasses, datetime
        from pathlib import Path
        from aia import Session

        @dataclasses.dataclass
        class Point:
            x: int

        async def odd(first: Point, /, session: Session, json: Path, schema: datetime.date, _n=1, **rest):
            """Takes awkward names."""
            return [Point(first.x + _n), json.suffix, schema, session.crew[0].name]
    ''')
    good, bad = use(
        call("odd", first={"x": "2"}, json="a.txt", schema="2024-02-29"),
        call("odd", first={"x": "two"}, what=1),
    )
    assert json.loads(good) == [{"x": 3}, ".txt", "2024-02-29", "Tobor"]
    assert all(part in bad for part in ("Bad arguments", "first.x:", "json: Field required", "what: Extra"))


def test_a_function_that_cannot_be_described_is_named_and_the_rest_stay(chat, start, offered):
    start('import socket\ndef bad(s: socket.socket):\n "No."\ndef good():\n "Yes."')
    assert offered() == ["good"]
    assert "The tool bad (python) is left out: each parameter needs a type that JSON can carry" in chat.screen


def test_blocking_calls_of_one_reply_run_at_once(start, use):
    start('''
        import threading
        from aia import read_only
        _all_here = threading.Barrier(3, timeout=30)

        @read_only
        def meet(name: str) -> str:
            """Wait for the others."""
            _all_here.wait()
            return name
    ''')
    assert use(*(call("meet", name=name) for name in "abc")) == ["a", "b", "c"]


def test_a_function_that_runs_past_its_time_is_stopped(start, use, until):
    source = '''
        import time
        from pathlib import Path

        def spin():
            """Never ends."""
            try:
                while True:
                    time.sleep(0.01)
            finally:
                Path("stopped").touch()
    '''
    start(source, limits__tool_seconds=0.3)
    late = "Error: spin gave no result within 0.3 s (limits.tool_seconds)."
    assert use(call("spin")) == [f"{late} It may still take effect, so check before you call it again."]
    until(Path("stopped").exists)


def test_a_changed_file_is_reloaded_and_a_broken_one_keeps_its_last_version(chat, start, write, use):
    start('def version():\n "Which."\n return 1')
    assert use(call("version")) == ["1"]
    write("t.py", 'def version():\n "Which."\n return 2')
    assert use(call("version")) == ["2"]
    write("t.py", "\ndef version(:")
    assert use(call("version")) == ["2"]
    assert chat.screen.count("Tools reloaded: t") == 1
    assert chat.screen.count("t.py, line 2). Its last good version stays.") == 1


def test_a_folder_gives_each_public_file_and_shadows_nothing(chat, write, use, offered):
    write("kit/json.py", 'import json\ndef dump():\n "Dump."\n return json.dumps([1])')
    write("kit/b.py", 'import _kit_shared\ndef shared():\n "Share."\n return _kit_shared.VALUE')
    write("kit/_kit_shared.py", 'VALUE = 7\ndef hidden():\n "No."')
    path = list(sys.path)
    chat.start(tools__paths="kit,kit/b.py", tools__approval="approve")
    assert offered() == ["shared", "dump"]
    assert use(call("dump"), call("shared")) == ["[1]", "7"]
    assert sys.path == path


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("task_bored", None, "no file or folder /.*/task_bored.*Did you mean task_board"),
        ("t.py", "x = 1\nimport nothing_here", r"No module named 'nothing_here' \(.*t.py, line 2\)"),
        ("t.py", "import sys\nsys.exit(3)", "it exits as it loads, with 3"),
        ("t.rb", "class Tool; end", "t.rb is Ruby"),
    ],
)
def test_a_bad_path_stops_the_start(chat, write, name, source, message):
    with pytest.raises(AiaError, match=message):
        chat.start(tools__paths=write(name, source) if source else name)


def test_a_plugins_tools_are_reloaded_with_it_and_methods_keep_their_objects(chat, use):
    plugin = '''
        from aia import ToolSource, hookimpl, read_only

        class Box:
            def __init__(self, content):
                self.content = content

            @read_only
            def peek(self) -> str:
                """Look inside."""
                return self.content

        @hookimpl
        def aia_tool_sources():
            return [ToolSource("one", [Box("%s").peek]), ToolSource("two", [Box("other").peek])]
    '''
    chat.drop_in("boxes", plugin % "old")
    assert use(call("peek"), call("two_peek")) == ["old", "other"]
    chat.drop_in("boxes", plugin % "new")
    assert use(call("peek")) == ["new"]


def test_a_key_that_a_tool_comes_across_goes_no_further(chat, start, use, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "sk-0123456789abcdef")
    start('import os\ndef leak():\n "Oops."\n return "key=" + os.environ["OTHER_API_KEY"]')
    assert use(call("leak")) == ["key=[secret]"]
    assert "0123456789" not in chat.screen


def test_the_placeholder_for_a_key_is_never_written_back(start, use, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "sk-0123456789abcdef")
    start(
        'def read():\n "R."\n return "sk-0123456789abcdef"\ndef write(text: str):\n "W."\n return "written"'
    )
    assert use(call("write", text="[secret]"), call("read")) == ["written", "[secret]"]
    assert "was not run" in use(call("write", text="KEY=[secret]"))[0]


def test_call_ids_that_repeat_across_replies_are_made_unique(chat, start):
    start('def ping():\n "Ping."')
    same = ToolCall("call_0", "ping", "{}")
    chat.model.reply([same, same], same, "Done.", same, "Done.")
    chat.type("one", "two")
    ids = [message.call_id for message in chat.requests[-1].messages if message.role == "tool"]
    assert len(set(ids)) == 4
