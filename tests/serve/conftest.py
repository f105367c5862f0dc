import os

import pytest

from support.served import Served
from support.standin import StandIn
from support.workplace import write

CONFIG = """
serve:
  ignore: [top_k]
  models:
    teacher: {model: gpt-4o, role: ./tutor.md, mode: verify 0.4}
    handbook: {model: gpt-4o, docs: [handbook]}
    timekeeper: {model: gpt-4o, tools.paths: [more/], serve.tools: [calendar], temperature: 0.5}
search:
  vectors: false
tools:
  paths: [tools.py]
"""
TOOLS = "from aia import read_only\n@read_only\ndef clock() -> str:\n    'Tells the time.'\n    return 'noon'"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One server for a whole file, since it keeps nothing between requests."""
    home = tmp_path_factory.mktemp("home")
    for name, text in {"aia.yml": CONFIG, "tutor.md": "Teach gently.", "tools.py": TOOLS}.items():
        write(home / ".config/aia" / name, text)
    write(home / ".config/aia/handbook/leave.md", "Staff get 31 days of leave.")
    write(home / ".config/aia/more/dates.py", TOOLS.replace("clock", "calendar"))
    write(home / ".prompts/roles/pirate.md", "Talk like a pirate.")
    with StandIn() as upstream:
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "AIA_LIMITS__RETRIES": "0", **upstream.env}
        with Served("-m", "gpt-4o-mini,claude-haiku-4-5", env=env) as served:
            served.upstream, served.home = upstream, home
            yield served


@pytest.fixture
def upstream(running):
    running.upstream.requests.clear()
    running.upstream.replies.clear()
    running.upstream.default = "OK"
    yield running.upstream
    assert not running.upstream.rejected


@pytest.fixture
def served(running, upstream):
    return running
