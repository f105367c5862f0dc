"""Every hook is documented, and tested here from a stranger's plugin."""

import subprocess
import sys

import pytest

import aia
from aia import hookspecs
from support.command import ROOT

HOOKS = [name for name in vars(hookspecs) if name.startswith("aia_")]


def test_the_generated_pages_are_current():
    script = ROOT / "scripts/write_reference.py"
    result = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs/hooks.md").read_text(encoding="utf-8")
    forms = ("### {}\n", "`{}(", "`async {}(", "with {}(", "`{} = ", "`{}: ", "`@{}`")
    assert [name for name in aia.__all__ if not any(form.format(name) in page for form in forms)] == []


@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_has_documentation_and_a_test(hook):
    assert getattr(hookspecs, hook).__doc__
    assert f"### {hook}\n" in (ROOT / "docs/hooks.md").read_text(encoding="utf-8")
    assert f"test_{hook}" in globals()


@pytest.fixture
def gives(chat, request):
    """Drops in a plugin in which the hook that the test is named after returns the expression."""

    def drop_in(expression, arguments="", above=""):
        hook = request.node.name.removeprefix("test_")
        chat.drop_in(
            "mine", f"from aia import *\n{above}\n@hookimpl\ndef {hook}({arguments}): return {expression}"
        )
        chat.start()

    return drop_in


def test_aia_directives(chat, gives):
    gives('[Directive("twice", "Doubles it", lambda session, args: args * 2)]')
    chat.type("/twice ab")
    assert chat.requests[0].messages[-1].text.endswith("abab")
    assert "Doubles it" in chat.type("/help")


def test_aia_modes(chat, gives):
    gives('[Mode("mirror", "", run)]', above="async def run(turn): turn.reply(turn.prompt[::-1])")
    chat.type("/mirror", "abc", "abc")
    assert chat.stdout == "cba\nOK\n"


def test_aia_providers(chat, gives):
    gives('[Provider("own", stream)]', above="async def stream(session, request): yield request.model.id")
    chat.start("own/tiny")
    assert chat.type("hello") == "tiny\n"


def test_aia_tool_sources(chat, gives):
    gives('[ToolSource("sums", [add])]', above="def add(a: int, b: int): return a + b")
    chat.model.call("add", a=2, b=3)
    chat.answer("y")
    chat.type("add them")
    assert chat.requests[-1].messages[-1].text == "5"


def test_aia_robot_name(chat, gives):
    gives('f"{model}{index}"', arguments="model, index")
    assert [member.name for member in chat.start("a,b").crew] == ["a0", "b1"]


def test_aia_options(aia, gives):
    size = 'Setting("mine.size", int, 1, "", ("--size",))'
    gives(f'[{size}, Action(("--double",), "", lambda session, _: str(2 * session.settings["mine.size"]))]')
    assert aia("--size", "21", "--double").stdout == "42\n"


def test_aia_listeners(chat, gives):
    gives("[Listener(TurnEnded, lambda session, event: session.show(event.turn.text.lower()))]")
    assert chat.type("hello") == "OK\nok\n"


def test_aia_guards(chat, gives):
    gives("[Guard(before_request=refuse)]", above='def refuse(session, request): raise Refused("Not today.")')
    assert (chat.type("hello"), chat.requests) == ("Error: Not today.\n", [])


def test_aia_services(chat, gives):
    loud = "class Loud:\n    async def expand_line(self, session, line): return line.text.upper()"
    gives("[Service(Expander, Loud())]", above=loud)
    chat.type("hello")
    assert chat.requests[0].messages[-1].text == "HELLO"


def test_aia_template_helpers(chat, gives):
    gives('[TemplateHelper("loud", "", lambda session, folder, text: text.upper())]')
    chat.type("say <%= loud 'hello' %>")
    assert chat.requests[0].messages[-1].text == "say HELLO"


def test_aia_middleware(chat, gives):
    loud = "async def loud(session, request, send):\n async for each in send(request):\n  yield each * 2"
    gives("[Middleware(loud)]", above=loud.replace("each * 2", "each * 2 if type(each) is str else each"))
    assert chat.type("hello") == "OKOK\n"


def test_aia_readers(chat, gives, write):
    gives('[Reader((".rev",), lambda session, data, name: data[::-1].decode())]')
    chat.run(chat.session.ask("read this", files=[write("a.REV", "olleh")]))
    assert chat.requests[0].messages[0].text.endswith("File: a.REV\nhello")


def test_aia_statuses(chat, gives):
    gives('[Status(lambda session: "sunny")]')
    assert "sunny" in [status.text(chat.session) for status in chat.session.registry.all(aia.Status)]


def test_aia_keys(chat, gives):
    gives('[Key("f2", "Shouts", lambda session, typed: typed.upper())]')
    assert "key f2" in chat.type("/plugins")
