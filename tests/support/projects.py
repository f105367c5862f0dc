"""A small project with a bug, for the workspace's tests and benchmarks."""

import shlex
import shutil
import subprocess
import sys

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
PYTHON = shlex.quote(sys.executable)
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -q"
FILES = {
    "calc.py": BUGGY,
    "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    "AGENTS.md": "Keep functions short.\n",
    ".gitignore": ".env\nbuild/\n",
    ".env": "TOKEN=private-word\n",
    "build/out.txt": "a built private-word\n",
}


def project(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def plain_git(*words, **options):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, *words], check=True, capture_output=True, **options)


def has_bubblewrap():
    """Whether it is installed, and the system lets it work."""
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return bool(shutil.which("bwrap")) and subprocess.run(trial, capture_output=True).returncode == 0


def tree(folder):
    """Every file's content and mode, and every folder."""
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}
