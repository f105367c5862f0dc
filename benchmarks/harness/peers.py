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
    return _environment("llm", "llm", "llm-anthropic") / "llm"


@cache
def litellm_proxy() -> Path:
    return _environment("litellm-proxy", "litellm[proxy]") / "litellm"


@cache
def pydantic_evals() -> Path:
    """A Python that has it."""
    return _environment("pydantic-evals", "pydantic-evals", "pydantic-ai-slim[openai]") / "python"


@cache
def inspect_ai() -> Path:
    """A Python that has it."""
    return _environment("inspect-ai", "inspect-ai", "openai") / "python"


@cache
def markitdown() -> Path:
    """A Python that has it."""
    return _environment("markitdown", "markitdown[docx,pptx]") / "python"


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


def _environment(name: str, *packages: str) -> Path:
    """The folder of commands of a virtual environment that has these packages, and no other peer's."""
    venv = PEERS / name
    if not venv.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        try:
            _install(name, [*uv, "venv", "--python", sys.executable, venv])
            _install(name, [*uv, "pip", "install", "--python", venv, *packages])
        except BaseException:
            shutil.rmtree(venv, ignore_errors=True)  # half of one must not pass for whole
            raise
    return venv / "bin"


def _install(name: str, command: list[str | Path]) -> None:
    print(f"Installing {name} under {PEERS}", file=sys.stderr)
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise Skip(f"could not install {name}")
