"""Other people's coding agents: pinned copies, and tests that run them with no network but the loopback.

    @runs_agents("codex")
    def test_it(server):
        subprocess.run(["codex", "exec", "hello"])

Such a test runs in a pytest of its own, inside bubblewrap, and so do its fixtures and stand-ins. It gets a
cleared environment, a fresh home, and only /tmp and /run to write in. Node and the agents are on PATH.
"""

import functools
import os
import shutil
import subprocess
import sys

import pytest

from .command import ROOT
from .servers import INSTALLED, conda_installed
from .standin import Reply, StandIn

PACKAGES = {
    "acpx": "acpx@0.19.1",
    "claude-agent-acp": "@agentclientprotocol/claude-agent-acp@0.117.1",
    "codex": "@openai/codex@0.177.4",
    "codex-acp": "@agentclientprotocol/codex-acp@2.14.1",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "pi": "@earendil-works/pi-coding-agent@1.11.0",
}
"""The npm package of each command."""

_INSIDE = "TEST_IS_OFFLINE"
_USERS_ENVIRONMENT = dict(os.environ)
"""As it is before the fixtures replace HOME, where the installers have their settings."""


class AgentsModel(StandIn):
    """A stand-in that takes any request. The usual one holds requests to rules that only AIA must keep."""

    def _reply_to(self, request):
        reply = self.replies.popleft() if self.replies else self.default
        reply = reply(request) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


def reach_real_providers(monkeypatch):
    """Has the `chat` fixture send its requests on, in place of answering them by script."""
    monkeypatch.setattr("aia.testing._ScriptedPlugin.added_to", lambda self, registry: registry)


def installed(*commands):
    """A PATH that has Node 24 and these agents, which are installed on first use."""
    if not commands:
        return os.defpath
    # Under an older Node, npm takes older packages without a word.
    node = conda_installed("node24", "nodejs=24", "node", _USERS_ENVIRONMENT)
    if node is None:
        pytest.skip("needs micromamba, mamba or conda to install Node with")
    folders = [folder for command in commands for folder in _agent_folders(command, node.parent)]
    return os.pathsep.join(map(str, [*folders, node.parent, os.defpath]))


def _agent_folders(command, node_folder):
    package = PACKAGES[command]
    home = INSTALLED / "agents" / package.rpartition("/")[2]
    if not (home / "ready").exists():
        env = _USERS_ENVIRONMENT | {"PATH": f"{node_folder}{os.pathsep}{os.defpath}"}
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", home, package]
        subprocess.run(install, env=env, check=True)
        (home / "ready").touch()
    # With no install script run, opencode's program stays in the package for its platform.
    return [*sorted(home.glob(f"node_modules/{command}-linux-*64/bin")), home / "node_modules/.bin"]


def offline(command, path):
    """The command line that runs a program, and all that it starts, cut off as described above."""
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    options = ["--unshare-net", "--unshare-pid", "--die-with-parent", "--clearenv"]
    options += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    options += ["--tmpfs", "/run", "--tmpfs", "/tmp", "--dir", "/run/home"]
    for folder in (ROOT, sys.prefix):  # either may be under /tmp
        options += ["--ro-bind", folder, folder]
    for name, value in {"PATH": path, "HOME": "/run/home", "LANG": "C.UTF-8", _INSIDE: "1"}.items():
        options += ["--setenv", name, value]
    return ["bwrap", *map(str, options), "--chdir", str(ROOT), *map(str, command)]


def runs_agents(*commands):
    """Marks a test that runs these agents."""

    def decorate(test):
        @functools.wraps(test)
        def run(**fixtures):
            if _INSIDE in os.environ:
                return test(**fixtures)
            return _run_this_test_offline(installed(*commands))

        return run

    return decorate


def _run_this_test_offline(path):
    this_test = os.environ["PYTEST_CURRENT_TEST"].removesuffix(" (call)")
    options = ["-q", "-rs", "-p", "no:cacheprovider", "-o", "addopts=--import-mode=importlib"]
    options += ["--basetemp", "/run/test"]  # Codex refuses a home under /tmp
    command = offline([sys.executable, "-m", "pytest", *options, this_test], path)
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        pytest.fail(result.stdout + result.stderr, pytrace=False)
    if "1 passed" not in result.stdout:
        pytest.skip(result.stdout)
