from pathlib import Path

import pytest

from aia.testing import _loopback_only

DIRECTIVE = """
from aia import Directive, hookimpl

@hookimpl
def aia_directives(): return [Directive("ping", "", lambda session, args: session.show("pong"))]
"""


def test_a_package_is_plugged_in_by_its_folder(chat):
    Path("aia_ping").mkdir()
    Path("aia_ping/hooks.py").write_text(DIRECTIVE)
    Path("aia_ping/__init__.py").write_text("from .hooks import aia_directives\n")
    chat.plug_in("aia_ping")
    assert chat.type("/ping") == "pong\n"


@pytest.mark.parametrize(
    ("name", "message"), [("broken.py", r"NameError.*line 2"), ("notes.txt", "not a .py file or a package")]
)
def test_a_plugin_that_does_not_load_fails_the_test(chat, name, message):
    Path(name).write_text("\nundefined\n")
    with pytest.raises(pytest.fail.Exception, match=message):
        chat.plug_in(name)


def test_a_drop_in_of_the_same_name_leaves_the_authors_file_alone(chat):
    Path("aia_ping.py").write_text(DIRECTIVE)
    chat.plug_in("aia_ping.py")
    chat.drop_in("ping", DIRECTIVE.replace("pong", "pang"))
    assert "pang" in chat.type("/ping")
    assert Path("aia_ping.py").read_text() == DIRECTIVE


@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-sonnet-5", "local/any"])
def test_the_scripted_model_stands_in_for_every_real_one(chat, model):
    chat.start(model)
    assert (chat.type("hello"), len(chat.requests)) == ("OK\n", 1)


def test_only_loopback_can_be_reached():
    resolve = _loopback_only(lambda host: "reached", lambda host: host)
    assert [resolve(host) for host in ("localhost", "127.0.0.1", "::1", None)] == ["reached"] * 4
    for host in ("models.invalid", "127.models.invalid"):
        with pytest.raises(OSError, match=f"blocks the connection to {host}"):
            resolve(host)
