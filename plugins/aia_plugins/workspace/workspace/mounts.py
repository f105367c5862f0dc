"""The folders outside the workspace that a sandboxed command may read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from aia import AiaError, git_root, is_key_file

from .folder import Workspace

_SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
"""What the system's packages own. These are too large to search for keys, and hold none of the user's."""
_LOCAL = Path("/usr/local")
TOOLCHAIN_VARIABLES = ("PYENV_ROOT", "NVM_DIR", "RUSTUP_HOME", "VIRTUAL_ENV", "JAVA_HOME", "GOROOT")
# Cargo's own folder also holds credentials, so only parts of it are named.
_TOOLCHAINS = (
    *(".pyenv", ".nvm", ".rustup", ".cargo/bin", ".cargo/registry", ".cargo/git", ".rbenv", ".asdf"),
    *(".sdkman/candidates", ".local/share/uv/python", ".local/share/mise", "go/pkg/mod"),
)


def readable(workspace: Workspace) -> dict[Path, bool]:
    """What a command may read, from the outermost, and whether each is installed software."""
    installed = [*_SYSTEM, _LOCAL, Path("/etc"), Path("/opt"), *(Path.home() / name for name in _TOOLCHAINS)]
    installed += [Path(os.environ[name]) for name in TOOLCHAIN_VARIABLES if name in os.environ]
    others = list(filter(None, [repository_around(workspace.root)]))
    for folder in path_folders():
        if not (is_the_systems(folder) or folder.resolve().is_relative_to(workspace.root)):
            others.append(folder)
            installed += _installations(folder, workspace.root)
    wanted = dict.fromkeys(installed, True) | dict.fromkeys(others, False)
    wanted = {path: wanted[path] for path in wanted if path.is_absolute() and not _holds_home(path)}
    wanted |= dict.fromkeys(chosen(workspace), False)
    found: dict[Path, bool] = {}
    for path in filter(os.path.exists, wanted):
        real = path.resolve()
        if not (real.is_relative_to(workspace.root) or workspace.is_aias_own(real)):
            found |= dict.fromkeys((path, real), wanted[path])
    return dict(sorted(found.items()))


def outermost(paths: Iterable[Path], root: Path) -> list[Path]:
    """Those of these sorted paths that need a mount of their own."""
    mounts: list[Path] = []
    for path in paths:
        if not any(map(path.is_relative_to, [root, *mounts[-1:]])):
            mounts.append(path)
    return mounts


def chosen(workspace: Workspace) -> Iterator[Path]:
    """The paths of `sandbox.read`."""
    settings = workspace.session.settings
    for given in settings["sandbox.read"]:
        path = Path(os.path.abspath(workspace.session.folder / settings.path("sandbox.read", str(given))))
        if not path.exists():
            raise AiaError(f"sandbox.read names {path}, which does not exist.")
        yield path


def is_the_systems(path: Path) -> bool:
    real = path.resolve()
    return any(map(real.is_relative_to, _SYSTEM)) and not real.is_relative_to(_LOCAL)


def path_folders() -> list[Path]:
    return [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry) and os.path.isdir(entry)]


def repository_around(root: Path) -> Path | None:
    """The top of the repository that a workspace is a part of, unless that is or holds the home folder."""
    top = git_root(root)
    return top if top and top != root and not _holds_home(top) else None


def main_repository(top: Path) -> Path | None:
    """That of a worktree or a submodule. It must name `top` in turn, as a command can write `.git`."""
    if not (top / ".git").is_file():
        return None
    try:
        own = (top / (top / ".git").read_text().removeprefix("gitdir:").strip()).resolve()
        if own.is_relative_to(top):
            return None
        if own.parent.name == "worktrees" and (own / "gitdir").is_file():
            named = (own / (own / "gitdir").read_text().strip()).resolve()
            return own.parent.parent if named == top / ".git" else None
        tree = re.search(r'(?m)^\s*worktree = "?(.*?)"?$', (own / "config").read_text())
        return own if tree and (own / tree[1]).resolve() == top else None
    except (OSError, ValueError):
        return None


def _holds_home(path: Path) -> bool:
    return Path.home().resolve().is_relative_to(path.resolve())


def _installations(folder: Path, root: Path) -> Iterator[Path]:
    """What the programs in a folder need. pipx, `uv tool` and npm put only a link on the PATH."""
    yield from _environment_of(folder)
    links = (path for path in folder.glob("*") if path.is_symlink())
    for program in {Path(os.path.realpath(link)) for link in links}:
        # What a command can write does not decide what the next one sees.
        if program.is_relative_to(root) or not (os.path.isfile(program) and os.access(program, os.X_OK)):
            continue
        packages = [each for each in program.parents if each.name == "node_modules"]
        if needed := _environment_of(program.parent) or packages[-1:]:
            yield from needed
        elif not is_key_file(program):
            yield program


def _environment_of(programs: Path) -> list[Path]:
    """The virtual or conda environment that a folder of programs belongs to, and its Python."""
    prefix = programs.parent
    if not any(os.path.exists(prefix / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return []
    python = (programs / "python").resolve()
    return [prefix, python.parent.parent] if python.parent.name == "bin" else [prefix]
