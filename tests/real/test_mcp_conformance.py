"""The client scenarios of the protocol's own conformance suite, sign-in included."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import mcp_conformance_client

INSTALLED = Path(sys.prefix) / "real"
PACKAGE = "@modelcontextprotocol/conformance@0.1.16"
SCENARIOS = """
    initialize tools_call elicitation-sep1034-client-defaults sse-retry
    auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3 auth/basic-cimd
    auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined
    auth/scope-step-up auth/scope-retry-limit auth/pre-registration auth/resource-mismatch
    auth/token-endpoint-auth-basic auth/token-endpoint-auth-post auth/token-endpoint-auth-none
    auth/2025-03-26-oauth-metadata-backcompat auth/2025-03-26-oauth-endpoint-fallback
    auth/offline-access-scope auth/offline-access-not-supported
    auth/client-credentials-basic auth/client-credentials-jwt auth/cross-app-access-complete-flow
"""
FAILING = {
    "auth/2025-03-26-oauth-metadata-backcompat": "its metadata names another issuer, and is refused",
    "auth/cross-app-access-complete-flow": "AIA has no token exchange with a company's identity provider",
}
# The suite's servers would listen on every interface. Given a host, `listen` would bind too late for them.
ON_LOOPBACK = """
const { Server } = require("net");
const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (address, port, family, ...rest) {
  return bind.call(this, "127.0.0.1", port, 4, ...rest);
};
"""


@pytest.fixture(scope="session")
def node():
    """The suite needs Node 22 or later."""
    for program in (shutil.which("node"), INSTALLED / "node/bin/node"):
        if program and Path(program).exists():
            version = subprocess.check_output([program, "--version"], text=True)
            if int(version[1:].partition(".")[0]) >= 22:
                return program
    if not shutil.which("micromamba"):
        pytest.skip("needs Node 22, or micromamba to install it with")
    package = ["--override-channels", "-c", "conda-forge", "nodejs>=22"]
    subprocess.run(["micromamba", "create", "-qy", "-p", INSTALLED / "node", *package], check=True)
    return INSTALLED / "node/bin/node"


@pytest.fixture(scope="session")
def suite(node):
    folder = INSTALLED / "mcp-conformance"
    program = folder / "node_modules/.bin/conformance"
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    if not program.exists():
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, PACKAGE], check=True
        )
    (folder / "loopback.cjs").write_text(ON_LOOPBACK)
    return [node, "--require", folder / "loopback.cjs", program]


@pytest.mark.parametrize("scenario", SCENARIOS.split())
def test_scenario(suite, scratch_home, request, scenario):
    if scenario in FAILING:
        request.applymarker(pytest.mark.xfail(reason=FAILING[scenario], strict=True))
    client = shlex.join([sys.executable, "-P", mcp_conformance_client.__file__])
    run = subprocess.run(
        [*suite, "client", "--command", client, "--scenario", scenario], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
