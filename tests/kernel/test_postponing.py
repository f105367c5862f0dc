"""A plugin that only waits to be called is left out of a plain answer, and is there when it is wanted."""

import pytest

from aia import config_dir
from aia.command.declarations import only_declares

PLUGIN = """
import colorsys, os
from aia import *

async def mirror(turn):
    turn.reply(turn.prompt[::-1])

@hookimpl
def aia_modes():
    return [Mode("mirror", "", mirror)]

@hookimpl
def aia_options():
    return [Action(("--mirror",), "", lambda session, text: text[::-1], "TEXT")]

@hookimpl
def aia_template_helpers():
    return [TemplateHelper("year", "", lambda session, folder: "1984")]
"""
GUARD = """
def refuse(session, request):
    raise Refused("Not now.")

@hookimpl
def aia_guards():
    return [Guard(before_request=refuse)]
"""
SETTING = """
from aia import *

@hookimpl
def aia_options():
    return [Setting("flags.tokens", bool, True, "Tokens, unless told otherwise")]
"""


def is_imported_by(aia, *words):
    return "colorsys" in aia(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


@pytest.fixture
def plugin(aia, server, write):
    path = write(config_dir() / "plugins/mirror.py", PLUGIN)
    assert is_imported_by(aia, "--version")
    return path


def test_a_plain_answer_does_without_it(aia, plugin):
    assert not is_imported_by(aia, "a b")


def test_its_mode_is_there_when_it_is_named(aia, plugin):
    assert aia("--mode", "mirror", "a b").stdout == "b a\n"


def test_its_flag_is_there(aia, plugin):
    assert aia("--mirror", "a b").stdout == "b a\n"


def test_its_helper_is_there_for_a_prompt(aia, server, plugin, prompt):
    prompt("date", "It is <%= year %>.")
    aia("date")
    assert server.requests[0].prompt == "It is 1984."


def test_a_guard_that_it_gains_holds_at_once(aia, server, plugin):
    plugin.write_text(PLUGIN + GUARD)
    assert [aia("a b").returncode for _ in range(2)] == [1, 1]
    assert server.requests == []


def test_a_hook_that_depends_on_the_environment_is_asked_at_every_start(aia, plugin):
    plugin.write_text(PLUGIN + GUARD.rstrip() + ' if os.environ.get("STRICT") else []')
    assert [aia("a b", env={"STRICT": value}).returncode for value in ("", "1")] == [0, 1]


def test_a_setting_is_declared_at_every_start(aia, plugin):
    plugin.write_text(SETTING)
    assert ["Total" in aia("a b").stderr for _ in range(2)] == [True, True]


def test_the_usual_plugin_only_declares():
    assert only_declares(PLUGIN.encode() + b'"""More."""\nimport re\nAIA_API: int = 1')


@pytest.mark.parametrize(
    "more",
    [
        'os.environ["OPENAI_API_KEY"] = "key"',
        "load_dotenv()",
        "_ = patch()",
        "def late(_=patch()): ...",
        "import patches",
        "from .local import aia_listeners",
        "if WANTED:\n    aia_guards = guards",
        "@hookimpl\ndef aia_guards():\n    return [*guards()]",
    ],
)
def test_code_that_runs_at_an_import_is_more_than_a_declaration(more):
    assert not only_declares(f"{PLUGIN}\n{more}".encode())
