"""An author's mistake is named at load or at the call, and nothing hangs."""

import asyncio

import pytest

from aia import schema_of
from aia.host import host

DIRECTIVE = """
from aia import *

async def run(session, args):
    {}

@hookimpl
def aia_directives():
    return [Directive("mine", "", run)]
"""


@pytest.mark.parametrize(
    ("line", "requests"),
    [
        ('await session.ask("inner")', 1),
        ('await session.enter("inner")', 1),
        ('[piece async for piece in session.stream("inner")]', 1),
        ('await parallel(session.ask("inner") for _ in range(3))', 3),
    ],
)
def test_a_directive_can_send_a_message(chat, line, requests):
    chat.drop_in("mine", DIRECTIVE.format(line))
    chat.type("/mine")
    assert [len(request.messages) for request in chat.requests] == [1, 3, 5][:requests]


def test_a_listener_can_ask_at_the_start(chat):
    source = "async def ask(session, event): await session.ask('ready?')"
    hook = "@hookimpl\ndef aia_listeners(): return [Listener(SessionStarted, ask)]"
    chat.drop_in("mine", f"from aia import *\n{source}\n{hook}")
    assert len(chat.session.transcript) == 2


def test_a_wrapper_hook_is_refused(chat):
    chat.drop_in("mine", "from aia import *\n@hookimpl(wrapper=True)\ndef aia_robot_name(): return (yield)")
    assert chat.session.crew[0].name == "Tobor"
    assert "aia_robot_name cannot be a wrapper" in chat.screen


@pytest.mark.parametrize(("option", "name"), [("tryfirst", "Mine"), ("trylast", "Tobor")])
def test_a_hook_can_ask_for_its_place(chat, option, name):
    chat.drop_in("mine", f"from aia import *\n@hookimpl({option}=True)\ndef aia_robot_name(): return 'Mine'")
    assert chat.session.crew[0].name == name


def test_only_one_plugin_is_credited_with_a_flag(chat):
    for name in ("one", "two"):
        setting = f"Setting('{name}.x', bool, False, '', ('--loud',))"
        chat.drop_in(name, f"from aia import *\n@hookimpl\ndef aia_options(): return [{setting}]")
    result = chat.command("--list-plugins")
    assert [line.split()[0] for line in result.stdout.splitlines() if "--loud" in line] == ["one"]
    assert "Plugin two cannot have the flag --loud: the plugin one has it." in result.stderr


def test_a_misspelt_setting_of_a_robot_is_named(chat):
    with pytest.raises(TypeError, match=r"no setting 'temprature'\. Did you mean temperature"):
        chat.session.robot().but(temprature=1)


def test_a_robot_takes_a_function_as_a_tool(chat):
    def double(number: int) -> int:
        """Doubles it."""
        return number * 2

    chat.start(approval="approve")
    chat.model.call("double", number=21)
    chat.run(chat.session.robot().but(tools=[double]).ask("double 21"))
    assert chat.requests[-1].messages[-1].text == "42"


def test_a_sketch_of_a_schema_takes_types():
    assert schema_of({"score": int})["properties"] == {"score": {"type": "integer"}}


def test_a_sketch_that_makes_no_sense_is_named():
    with pytest.raises(TypeError, match="schema_of takes"):
        schema_of({"score": 3})


def test_a_mode_that_is_not_async_is_blamed_on_its_file(chat):
    source = (
        "from aia import *\ndef run(turn): pass\n@hookimpl\ndef aia_modes(): return [Mode('mine', '', run)]"
    )
    path = chat.drop_in("mine", source)
    assert f"must be written with `async def` ({path}, line 2)" in chat.type("/mine", "hello")


def test_middleware_that_is_a_coroutine_is_named(chat):
    source = "async def run(session, request, send): return send(request)"
    chat.drop_in(
        "mine", f"from aia import *\n{source}\n@hookimpl\ndef aia_middleware(): return [Middleware(run)]"
    )
    assert "Middleware must yield chunks" in chat.type("hello")


def test_the_limit_on_requests_can_change_in_a_chat(chat):
    running, most = set(), []

    async def reply(request):
        running.add(request.robot)
        await asyncio.sleep(0.01)
        most.append(len(running))
        running.discard(request.robot)
        return "OK"

    chat.model.default = reply
    chat.start("a,b,c")
    chat.type("one", "/config requests_in_flight 1", "two")
    assert (max(most[:3]), max(most[3:])) == (3, 1)


def test_a_plugin_that_blocks_at_import_is_given_up(chat, monkeypatch):
    monkeypatch.setattr(host, "LOADING_SECONDS", 0.2)
    chat.start()
    chat.drop_in("stuck", "import time; time.sleep(5)")
    shown = chat.type("hello")
    assert "stuck.py did not end within 0.2 s" in shown
    assert shown.endswith("OK\n")


STARTS = """
from aia import *

@hookimpl
def aia_listeners():
    return [Listener(SessionStarted, lambda session, event: session.show("set up"))]
"""


def test_a_plugin_that_comes_late_hears_the_start_once(chat):
    chat.type("one")
    chat.drop_in("late", STARTS)
    chat.type("two")
    chat.drop_in("late", STARTS + "# edited")
    chat.type("three")
    assert chat.screen.count("set up") == 1


def test_a_required_plugin_must_be_there(chat, monkeypatch):
    monkeypatch.setenv("AIA_PLUGINS__REQUIRED", "redactor")
    result = chat.command("a secret message")
    assert (result.returncode, chat.requests) == (1, [])


@pytest.mark.parametrize(
    ("hook", "value", "named"),
    [
        ("listeners", "Listener(two, TurnStarted)", "`run` is no function of (session, event)"),
        ("listeners", "Listener('TurnStarted', two)", "import the class"),
        ("directives", "Directive('go', two, 'help')", "`run` is no function of (session, args)"),
        ("directives", "Directive('go', '', lambda args: None)", "`run` is no function of (session, args)"),
        ("readers", "Reader(('.UP',), two)", "write them like ('.docx',)"),
        ("providers", "Provider('mine', two)", "must be written with `async def`"),
    ],
)
def test_a_slip_in_a_value_is_named_at_load(chat, hook, value, named):
    chat.drop_in(
        "mine", f"from aia import *\ndef two(a, b): yield\n@hookimpl\ndef aia_{hook}(): return [{value}]"
    )
    chat.start()
    assert named in chat.screen
