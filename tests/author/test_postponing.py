"""A plugin that a plain answer leaves out must make no difference to it."""

import pytest

from aia.command.declarations import only_declares
from support.examples import EXAMPLE

SHOUTER = """
import os
from aia import Middleware

def shout(session, request, send):
    return send(request._replace(system="SHOUT"))

@hookimpl
def aia_middleware():
    return [Middleware(shout)] if os.environ.get("SHOUT") else []
"""
SETTING = """
from aia import Setting, hookimpl

@hookimpl
def aia_options():
    return [Setting("flags.tokens", bool, True, "Tokens, unless told otherwise")]
"""


@pytest.fixture
def drop_in(scratch_home, server, aia):
    """Saves a plugin, and lets one run get to know it."""

    def save(source):
        path = scratch_home / ".config/aia/plugins/mine.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        assert aia("say hello").returncode == 0
        return path

    return save


def test_a_mode_that_waits_can_still_be_asked_for(drop_in, aia):
    drop_in(EXAMPLE)
    assert "Choosing" in aia("--mode", "rethink", "say hello").stderr


def test_an_edit_ends_the_wait(drop_in, aia, server):
    drop_in(EXAMPLE).write_text(EXAMPLE + SHOUTER)
    aia("say hello", env={"SHOUT": "1"})
    assert server.requests[-1].system == "SHOUT"


def test_a_hook_that_depends_on_the_environment_is_asked_at_every_start(drop_in, aia, server):
    drop_in(EXAMPLE + SHOUTER)
    aia("say hello", env={"SHOUT": "1"})
    assert server.requests[-1].system == "SHOUT"


def test_a_setting_is_declared_at_every_start(drop_in, aia):
    drop_in(SETTING)
    assert "Total" in aia("say hello").stderr


def test_the_usual_plugin_only_declares():
    assert only_declares(EXAMPLE.encode() + b'"""More."""\nimport re\nAIA_API: int = 1')


@pytest.mark.parametrize(
    "more",
    [
        'os.environ["OPENAI_API_KEY"] = "key"',
        "load_dotenv()",
        "_ = patch()",
        "import patches",
        "from .local import aia_listeners",
        "if WANTED:\n    aia_guards = guards",
        "@hookimpl\ndef aia_guards():\n    return [*guards()]",
    ],
)
def test_code_that_runs_at_an_import_is_more_than_a_declaration(more):
    assert not only_declares(f"{EXAMPLE}\n{more}".encode())
