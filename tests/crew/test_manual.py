"""The examples in docs/crews-and-modes.md."""

import re
import shlex
from pathlib import Path

import pytest

from support.crews import play

PAGE = (Path(__file__).parents[2] / "docs/crews-and-modes.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", re.findall(r"^aia (.+)", PAGE, re.MULTILINE))
def test_a_command_works(aia, server, library, command):
    server.default = lambda request: play(request.prompt) or "OK"
    result = aia(*shlex.split(command))
    assert result.returncode == 0 and result.stdout and "failed" not in result.stderr, result.stderr


def test_the_directives_work(crew, library):
    screen = crew.type(*re.findall(r"^/\w.*", PAGE, re.MULTILINE))
    assert "Dropped 'critic'" in screen and "dba specialist" in screen and not crew.session.failed
