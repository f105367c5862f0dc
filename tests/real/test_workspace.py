"""The installed command in a sandbox made by conda-forge's bubblewrap."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.projects import BUGGY, FIXED, PYTEST, plain_git, project
from support.standin import Reply

PREFIX = Path(sys.prefix) / "real/bubblewrap"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")


@pytest.fixture(scope="session")
def path():
    if not (PREFIX / "bin/bwrap").exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if conda is None:
            pytest.skip("needs micromamba, mamba or conda to install bubblewrap with")
        package = ["--override-channels", "-c", "conda-forge", "bubblewrap"]
        subprocess.run([conda, "create", "-qy", "-p", PREFIX, *package], check=True)
    return os.pathsep.join([str(Path(sys.executable).parent), str(PREFIX / "bin"), os.environ["PATH"]])


@pytest.fixture(autouse=True)
def repository(path, scratch_home, monkeypatch):
    monkeypatch.setenv("PATH", path)
    project(Path.cwd())
    plain_git("init")


def edit(new):
    return Reply(tool_calls=[("edit", {"path": "calc.py", "old": "a - b", "new": new})])


def test_a_fix_is_tested_with_the_keys_out_of_sight(aia, server, scratch_home, write):
    write(scratch_home / "notes", "private-word")
    command = f"cat .env ~/notes; {PYTEST}"
    server.replies.extend([edit("a + b"), Reply(tool_calls=[("run", {"command": command})])])
    assert aia("--sandbox", "fix the failing test").returncode == 0
    assert "1 passed" in server.requests[-1].prompt and "private-word" not in server.requests[-1].prompt


def test_an_editable_install_sees_the_copy(aia, server, write):
    """The check can import the code only through a path file in an ignored virtual environment."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    write(".venv/.gitignore", "*\n")
    write(next(Path(".venv").glob("lib/*/site-packages")) / "calc.pth", f"{Path.cwd()}\n")
    fixes = {"gpt-4o": "a * b", "gpt-4o-mini": "a + b"}
    server.default = lambda request: "Done." if request.turns[-1][0] == "tool" else edit(fixes[request.model])
    check = ".venv/bin/python -I -c 'import calc; assert calc.add(2, 3) == 5'"
    result = aia("--sandbox", "-m", ",".join(fixes), "--mode", f"compete {check}", "fix the failing test")
    assert result.returncode == 0 and Path("calc.py").read_text() == BUGGY, result.stderr
    plain_git("apply", input=result.stdout.encode())
    assert Path("calc.py").read_text() == FIXED
