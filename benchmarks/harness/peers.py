"""The contenders' commands, installed on first use."""

import os
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

PEERS = Path(__file__).parents[2] / ".cache" / "peers"


class Skip(Exception):
    """This machine lacks something that the benchmark needs."""


def aia() -> Path:
    return Path(sysconfig.get_path("scripts"), "aia")


@cache
def llm() -> Path:
    if named := os.environ.get("BENCH_LLM"):
        return Path(named)
    venv = PEERS / "llm"
    if not (venv / "bin/llm").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        _install("llm", [*uv, "venv", "--clear", "--python", sys.executable, venv])
        _install("llm", [*uv, "pip", "install", "--python", venv, "llm", "llm-anthropic"])
    return venv / "bin/llm"


@cache
def litellm_proxy() -> Path:
    """It pins its own dependencies, so it gets an environment of its own."""
    venv = PEERS / "litellm-proxy"
    if not (venv / "bin/litellm").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        _install("litellm", [*uv, "venv", "--clear", "--python", sys.executable, venv])
        _install("litellm", [*uv, "pip", "install", "--python", venv, "litellm[proxy]"])
    return venv / "bin/litellm"


@cache
def aichat() -> Path:
    if named := os.environ.get("BENCH_AICHAT") or shutil.which("aichat"):
        return Path(named)
    prefix = PEERS / "aichat"
    if not (prefix / "bin/aichat").exists():
        if not shutil.which("micromamba"):
            raise Skip("needs aichat on PATH, or micromamba to install it")
        channel = ["--override-channels", "--channel", "conda-forge"]
        _install(
            "aichat", ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, "aichat"]
        )
    return prefix / "bin/aichat"


def _install(name: str, command: list[str | Path]) -> None:
    print(f"Installing {name} under {PEERS}", file=sys.stderr)
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise Skip(f"could not install {name}")
