"""The bubblewrap command line: what a command may see, and that it may write only the workspace."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from aia import AiaError, Refused, cache_dir, shorten

from .folder import Workspace, is_plain
from .process import Output, execute
from .survey import Survey

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
_SYSTEM_KEYS = ("shadow", "shadow-", "gshadow", "gshadow-", "environment", "ssh", "ssl/private")
# Cargo's own folder also holds credentials, so only parts of it are named.
_TOOLCHAINS = (
    *(".pyenv", ".nvm", ".rustup", ".cargo/bin", ".cargo/registry", ".cargo/git", ".rbenv", ".asdf"),
    *(".sdkman/candidates", ".local/share/uv/python", ".local/share/mise", "go/pkg/mod"),
)
_TOOLCHAIN_VARIABLES = ("PYENV_ROOT", "NVM_DIR", "RUSTUP_HOME", "VIRTUAL_ENV", "JAVA_HOME", "GOROOT")
_VARIABLES = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "PYENV_VERSION")
_HOW_TO_GET_IT = (
    "It needs Linux and bubblewrap: `apt install bubblewrap`, `dnf install bubblewrap` or "
    "`conda install -c conda-forge bubblewrap`."
)


def environment() -> dict[str, str]:
    return {name: os.environ[name] for name in (*_VARIABLES, *_TOOLCHAIN_VARIABLES) if name in os.environ}


async def check(workspace: Workspace) -> None:
    """Refuses unless a sandbox can be made here."""
    output = Output(head=1000, tail=0, most=100_000)
    arguments = [_program(workspace), *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if await execute(arguments, environment(), Path("/"), output, 10) != 0:
        raise Refused(
            f"There is no sandbox here: {shorten(output.text, 200)} "
            "The system must let bubblewrap make user namespaces, which some containers forbid."
        )


def command_line(workspace: Workspace, survey: Survey, mounted: Iterable[str] = ()) -> list[str]:
    """What goes before a command. `survey` is of the real folder, and a copy borrows `mounted` from it."""
    root = workspace.root
    visible = list(dict.fromkeys(_visible(workspace)))
    words = [_program(workspace), *_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
    words += ["--tmpfs", "/tmp", "--tmpfs", str(Path.home())]
    for path in visible:
        words += ["--ro-bind", str(path), str(path)]
    words += ["--bind", str(workspace.folder), str(root)]
    words += _guards(workspace, survey, mounted)
    for path in [*workspace.aias_own, *(Path("/etc", name) for name in _SYSTEM_KEYS)]:
        for place in _places_of(path, [*visible, root]):
            words += _hidden(place)
    return [*words, "--remount-ro", "/", "--chdir", str(root), "--"]


def _guards(workspace: Workspace, survey: Survey, mounted: Iterable[str]) -> list[str]:
    """The mounts that make parts of the workspace read-only, and hide others."""
    root = workspace.root

    def usable(names: Iterable[str]) -> list[str]:
        """A mount would follow a link that an earlier command left."""
        return sorted(
            name for name in set(names) if is_plain(root / name) and is_plain(workspace.folder / name)
        )

    read_only = usable([*mounted, *survey.repositories, *survey.packages, *_on_the_path(workspace)])
    # A link with a key's name stands for the file that it leads to.
    targets = (Path(os.path.realpath(root / name)) for name in [*survey.keys, *survey.special])
    hidden = usable(str(path.relative_to(root)) for path in targets if root in path.parents)
    words = []
    if not workspace.is_copy:
        # A mount point cannot be renamed, so no command can carry a guarded name out of the next survey.
        for folder in sorted({each for name in [*read_only, *hidden] for each in Path(name).parents[:-1]}):
            words += ["--bind", str(root / folder), str(root / folder)]
    for name in read_only:
        words += ["--ro-bind-try", str(root / name), str(root / name)]
    for name in hidden:
        words += _hidden(root / name)
    return words + _repositories(root, survey)


def _repositories(root: Path, survey: Survey) -> list[str]:
    """The mounts that show a linked worktree its repository, and hide the logins in any."""
    words = []
    repositories = [root / name for name in survey.repositories]
    if main := _main_repository(root):
        words += ["--ro-bind", str(main), str(main)]
        repositories.append(main)
    for each in repositories:
        for config in [each / "config", *each.glob("modules/**/config")]:
            if is_plain(config) and _has_a_login(config):
                words += _hidden(config)
    return words


def _main_repository(root: Path) -> Path | None:
    """That of a linked worktree. It must name the worktree in turn, since a command could write a `.git`."""
    if not (root / ".git").is_file():
        return None
    try:
        own = (root / (root / ".git").read_text().removeprefix("gitdir:").strip()).resolve()
        named = (own / (own / "gitdir").read_text().strip()).resolve()
    except (OSError, ValueError):
        return None
    is_its_own = named == root / ".git" and own.parent.name == "worktrees" and not own.is_relative_to(root)
    return own.parent.parent if is_its_own else None


def _has_a_login(config: Path) -> bool:
    """Whether a repository's config holds a password or a token, as a CI job's often does."""
    return config.is_file() and bool(re.search(rb"(?i)https?://[^/\s]+@|extraheader", config.read_bytes()))


def _program(workspace: Workspace) -> str:
    outside = (path for path in _path_folders() if not path.resolve().is_relative_to(workspace.root))
    if program := shutil.which("bwrap", path=os.pathsep.join(map(str, outside))):
        return program
    raise Refused(f"There is no sandbox here. {_HOW_TO_GET_IT}")


def _path_folders() -> list[Path]:
    return [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]


def _on_the_path(workspace: Workspace) -> list[str]:
    """The workspace's own folders of programs. One that a command left there would be run outside."""
    folders = (path.resolve() for path in _path_folders() if path.is_dir())
    return [str(path.relative_to(workspace.root)) for path in folders if workspace.root in path.parents]


def _visible(workspace: Workspace) -> Iterator[Path]:
    """The folders to mount read-only, from the outermost."""
    home = Path.home()
    wanted = [*map(Path, _SYSTEM), *(home / name for name in _TOOLCHAINS)]
    wanted += [Path(os.environ[name]) for name in _TOOLCHAIN_VARIABLES if name in os.environ]
    for folder in _path_folders():
        wanted += _installation(folder, workspace.root)
    wanted = [
        path for path in wanted if path.is_absolute() and not home.resolve().is_relative_to(path.resolve())
    ]
    settings = workspace.session.settings
    for given in settings["sandbox.read"]:
        wanted.append(Path(os.path.abspath(settings.path("sandbox.read", os.path.expanduser(str(given))))))
        if not wanted[-1].exists():
            raise AiaError(f"sandbox.read names {wanted[-1]}, which does not exist.")
    mounted = [workspace.root]
    for path in sorted({form for each in wanted if os.path.exists(each) for form in (each, each.resolve())}):
        in_workspace = path.resolve().is_relative_to(workspace.root)
        if not (
            in_workspace or any(map(path.is_relative_to, mounted)) or workspace.is_aias_own(path.resolve())
        ):
            mounted.append(path)
            yield path


def _installation(folder: Path, root: Path) -> list[Path]:
    """A folder on the PATH, and the rest of its environment if it has one."""
    prefix = folder.parent
    if not any(os.path.exists(prefix / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return [folder]
    if prefix.resolve().is_relative_to(root):  # what a workspace's links lead to is not to be trusted
        return []
    python = (folder / "python").resolve()
    return [prefix, python.parent.parent] if python.parent.name == "bin" else [prefix]


def _places_of(path: Path, mounts: list[Path]) -> list[Path]:
    """Wherever a real path shows in the sandbox, under any name."""
    holders = (mount for mount in mounts if path.is_relative_to(mount.resolve()))
    return [mount / path.relative_to(mount.resolve()) for mount in holders if is_plain(path)]


def _hidden(path: Path) -> list[str]:
    if os.path.isdir(path):
        return ["--tmpfs", str(path), "--remount-ro", str(path)]
    if not os.path.exists(path):
        return []
    # Unlike /dev/null, an empty file does not stop a program that reads it, such as Git.
    empty = cache_dir() / "empty"
    empty.parent.mkdir(parents=True, exist_ok=True)
    empty.touch()
    return ["--ro-bind", str(empty), str(path)]
