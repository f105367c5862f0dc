"""Small projects in four languages, each with a bug and a test, installed and run by the real tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from .command import AIA
from .projects import plain_git


class Project(NamedTuple):
    files: dict[str, str]
    programs: tuple[str, ...]
    install: str
    """Fetches its dependencies and builds it, as its developer would have done."""
    check: str
    fix: tuple[str, str, str]
    """A path, the text with the bug, and the right text."""
    passed: str
    """What the check prints once it passes."""


_PYPROJECT = """\
[project]
name = "calc"
version = "1.0"
requires-python = ">=3.11"
dependencies = ["certifi"]

[dependency-groups]
dev = ["pytest"]

[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
"""
_PYTHON_TEST = """\
import multiprocessing
import ssl

import certifi

from calc import add


def test_add():
    assert ssl.create_default_context(cafile=certifi.where()).get_ca_certs()
    with multiprocessing.Pool(1) as pool:
        assert pool.apply(add, (2, 3)) == 5
"""
_VITEST = """\
import { expect, test } from 'vitest'
import { add } from './calc'

test('add', () => expect(add(2, 3)).toBe(5))
"""
_MAKEFILE = """\
test: build/check
\tbuild/check

build/check: build/calc.o build/check.o
\t$(CC) -o $@ $^

build/%.o: %.c
\tmkdir -p build
\t$(CC) -c -o $@ $<
"""
_C_TEST = """\
#include <stdio.h>
int add(int, int);
int main(void) { return add(2, 3) != 5 || puts("sum is right") < 0; }
"""
_CARGO = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
_RUST = """\
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[test]
fn adds() {
    assert_eq!(add(2, 3), sums::FIVE);
}
"""

PROJECTS = {
    "python": Project(
        {
            ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
            "pyproject.toml": _PYPROJECT,
            "src/calc/__init__.py": "def add(a, b):\n    return a - b\n",
            "tests/test_calc.py": _PYTHON_TEST,
        },
        ("uv",),
        f"uv sync --quiet --link-mode hardlink --python '{os.path.realpath(sys.executable)}'",
        "uv run pytest -q",
        ("src/calc/__init__.py", "a - b", "a + b"),
        "1 passed",
    ),
    "node": Project(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"name": "calc", "type": "module", "scripts": {"test": "vitest run"}}\n',
            "vitest.config.ts": "export default { test: { include: ['*.test.ts'] } }\n",
            "calc.ts": "export const add = (a: number, b: number) => a - b\n",
            "calc.test.ts": _VITEST,
        },
        ("npm",),
        "npm install --save-dev --no-audit --no-fund vitest",
        "npm test",
        ("calc.ts", "a - b", "a + b"),
        "1 passed",
    ),
    "c": Project(
        {
            ".gitignore": "build\n",
            "Makefile": _MAKEFILE,
            "calc.c": "int add(int a, int b) { return a - b; }\n",
            "check.c": _C_TEST,
        },
        ("make", "cc"),
        "make build/check",
        "make test",
        ("calc.c", "a - b", "a + b"),
        "sum is right",
    ),
    "rust": Project(
        {
            ".gitignore": "target\n",
            "Cargo.toml": _CARGO.format("calc") + '\n[dependencies]\nsums = { path = "sums" }\n',
            "src/lib.rs": _RUST,
            "sums/Cargo.toml": _CARGO.format("sums"),
            "sums/src/lib.rs": "pub const FIVE: i32 = 5;\n",
        },
        ("cargo",),
        "cargo test --no-run",
        "cargo test",
        ("src/lib.rs", "a - b", "a + b"),
        "1 passed",
    ),
}

# Taken at import, before a test gets a scratch home: installing needs the user's registries and toolchains.
_PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
_OWN_ENVIRONMENT = os.environ | {"PATH": _PATH, "UV_NATIVE_TLS": "1"}
_TOOLCHAINS = {"PATH": _PATH, "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))}
# Root's tests get another user id and lose every capability, so that permissions hold as they do for anyone.
AS_AN_ORDINARY_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


def missing_programs(project):
    return [name for name in project.programs if not shutil.which(name, path=_PATH)]


class Installed:
    """A project in the current directory, committed, with its dependencies."""

    def __init__(self, project):
        self.check = project.check
        self.fix = project.fix
        self.passed = project.passed
        for name, text in project.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        # uv makes hard links only from a cache on the same file system.
        environment = _OWN_ENVIRONMENT | {"UV_CACHE_DIR": str(Path.home() / ".cache/uv")}
        environment.pop("VIRTUAL_ENV", None)
        subprocess.run(project.install, shell=True, env=environment, check=True)
        plain_git("init")
        plain_git("add", ".")
        plain_git("commit", "-m", "Begin")

    def aia(self, *arguments):
        """Runs the installed command as an ordinary user, with no terminal."""
        return subprocess.run(
            [*AS_AN_ORDINARY_USER, AIA, *arguments],
            env=os.environ | _TOOLCHAINS,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,
        )
