"""Reading a Git repository, such that its config can start no program and nothing in it is written."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Container
from functools import cache
from pathlib import Path

from aia.base.errors import AiaError
from aia.base.text import shorten

_SECONDS = 30
_SETTINGS = (
    "color.status=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "diff.autoRefreshIndex=false",
    "diff.submodule=short",  # a submodule has a config of its own
    "status.submoduleSummary=false",
    "submodule.recurse=false",
    "log.diffMerges=separate",  # `remerge` runs merge drivers
    "log.showSignature=false",
    "gpg.program=false",  # a format with %G checks signatures too
    "gpg.ssh.program=false",
    "gpg.x509.program=false",
    "safe.bareRepository=explicit",
)
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_SUBCOMMANDS = {
    "blame": ("--no-textconv",),
    "branch": ("--list", "--no-color"),
    "cat-file": (),
    "check-attr": (),
    "check-ignore": (),
    "config": ("--name-only", "--get-regexp"),
    "diff": _PLAIN_DIFF,
    "grep": ("--no-color", "--no-textconv", "--no-full-name"),
    "hash-object": (),
    "log": _PLAIN_DIFF,
    "ls-files": (),
    "ls-tree": (),
    "merge-file": ("--stdout",),
    "rev-parse": (),
    "show": _PLAIN_DIFF,
    "status": ("--ignore-submodules=dirty",),
}
_FREE_OF_FILTERS = ("check-attr", "check-ignore", "config", "grep", "ls-tree", "rev-parse")


def git_root(folder: Path) -> Path | None:
    """The top of the repository that holds this folder, if one does."""
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def git_command(
    folder: Path, subcommand: str, *words: str, git_dir: Path | None = None
) -> tuple[list[str], dict[str, str]]:
    """The arguments and environment for a Git subcommand that reads, such as `log`, to run as you like.

    The repository's config can start no program through it. Check that a word from a model is no option.
    `git_dir` stands in for the repository that holds the folder.
    """
    if subcommand not in _SUBCOMMANDS:
        raise AiaError(f"AIA runs only these Git commands: {', '.join(_SUBCOMMANDS)}.")
    environment = _environment()
    if git_dir:
        environment["GIT_DIR"] = str(git_dir)
    if top := folder.resolve() if git_dir else git_root(folder):
        environment["GIT_WORK_TREE"] = str(top)  # core.worktree could name any folder
    start = [_program(environment["PATH"]), "--no-pager", "--no-optional-locks", "-C", str(folder)]
    for setting in _SETTINGS:
        start += ["-c", setting]
    if subcommand not in _FREE_OF_FILTERS:
        start += _emptied_filters(start, environment)
    return [*start, subcommand, *_SUBCOMMANDS[subcommand], *words], environment


def git(
    folder: Path,
    subcommand: str,
    *words: str,
    input: bytes = b"",
    ok: Container[int] = (0,),
    git_dir: Path | None = None,
) -> bytes:
    """The output of `git_command`. It blocks. An exit status that is not in `ok` raises `AiaError`."""
    arguments, environment = git_command(folder, subcommand, *words, git_dir=git_dir)
    return _output(arguments, environment, subcommand, ok, input)


@cache
def _program(path: str) -> str:
    """Git's path. It is looked up once, so that no `git` that a sandboxed command leaves on the PATH runs."""
    import shutil

    return shutil.which("git", path=path) or "git"


def _environment() -> dict[str, str]:
    # Variables such as GIT_DIR, which a hook inherits, would lead to another repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(("GIT_CONFIG_", "GIT_EXEC_PATH"))
    }
    # A `.` on the PATH would find the repository's own file named git.
    environment["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    environment["AIA_GIT_NOTHING"] = ""
    environment["GIT_ALLOW_PROTOCOL"] = ""  # a partial clone fetches through a program that it names
    environment["GIT_NO_LAZY_FETCH"] = "1"
    return environment


def _emptied_filters(start: list[str], environment: dict[str, str]) -> list[str]:
    """No option turns filters off, so each is emptied by name. Unlike -c, this form takes a `=` in one."""
    listing = [*start, "config", "--null", "--name-only", "--get-regexp", r"^filter\."]
    keys = os.fsdecode(_output(listing, environment, "config", (0, 1))).split("\0")
    return [f"--config-env={key}=AIA_GIT_NOTHING" for key in keys if key]


def _output(
    arguments: list[str], environment: dict[str, str], name: str, ok: Container[int], input: bytes = b""
) -> bytes:
    try:
        done = subprocess.run(arguments, input=input, env=environment, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise AiaError(f"`git {name}` did not end within {_SECONDS} s.") from None
    except (OSError, ValueError) as error:
        raise AiaError(f"Cannot run git: {getattr(error, 'strerror', error)}.") from None
    if done.returncode not in ok:
        cause = shorten(done.stderr.decode(errors="replace"), 400)
        raise AiaError(f"`git {name}` failed with status {done.returncode}: {cause}")
    return done.stdout
