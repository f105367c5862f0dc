"""A plugin that only waits to be called is left out of a plain answer, and is there when it is wanted."""

import pytest

from aia import config_dir
from support.common import write_config

PLUGIN = """
import sys
from aia import *

print("imported", file=sys.stderr)

async def mirror(turn):
    turn.reply(turn.prompt[::-1] * turn.session.settings["mirror.times"])

@hookimpl
def aia_modes():
    return [Mode("mirror", "", mirror)]

@hookimpl
def aia_options():
    return [Setting("mirror.times", int, 1, "", ("--times",))]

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


@pytest.fixture
def plugin(aia, server, write):
    path = write(config_dir() / "plugins/mirror.py", PLUGIN)
    assert aia("--version").stderr == "imported\n"
    return path


def test_a_plain_answer_does_without_it(aia, plugin):
    result = aia("a b")
    assert (result.stdout, result.stderr) == ("OK\n", "")


def test_its_mode_is_there_when_it_is_named(aia, plugin):
    assert aia("--mode", "mirror", "a b").stdout == "b a\n"


def test_its_flag_is_there(aia, plugin):
    assert aia("--times", "2", "a b").returncode == 0


def test_its_setting_in_the_config_file_is_known(aia, plugin):
    write_config("mirror: {times: 2}")
    assert "Unknown" not in aia("a b").stderr


def test_its_helper_is_there_for_a_prompt(aia, server, plugin, prompt):
    prompt("date", "It is <%= year %>.")
    aia("date")
    assert server.requests[0].prompt == "It is 1984."


def test_a_guard_that_it_gains_holds_at_once(aia, server, plugin):
    plugin.write_text(PLUGIN + GUARD)
    assert [aia("a b").returncode for _ in range(2)] == [1, 1]
    assert server.requests == []
