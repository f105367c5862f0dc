"""The bubblewrap command line: what a command may see, and that it may write only the workspace."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aia import Refused, Session, cache_dir, shorten
from aia_plugins.workspace._shared.scratch import Scratch

from . import links, mounts
from .folder import Workspace, is_plain
from .hiding import Hiding
from .process import Output, execute

if TYPE_CHECKING:
    from .walk import Walk

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_INHERITED = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "PYENV_VERSION", "RUSTUP_TOOLCHAIN")
# With no network, `uv run` must use what is installed. A compiler's cache should outlast one command.
_OWN_VARIABLES = {"UV_NO_SYNC": "1", "XDG_CACHE_HOME": "/tmp/.cache"}
_TMP = Path("/tmp")
_HOW_TO_GET_IT = (
    "It needs Linux and bubblewrap: `apt install bubblewrap`, `dnf install bubblewrap` or "
    "`conda install -c conda-forge bubblewrap`."
)
_HOW_TO_ALLOW_IT = (
    "The system must let bubblewrap make user namespaces. On Ubuntu 24.04 and later, AppArmor forbids that "
    "until you run `sudo apt install apparmor-profiles && sudo install -m 644 "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r "
    "/etc/apparmor.d/bwrap-userns-restrict`. Some containers forbid it too."
)


class Enclosure(NamedTuple):
    """The sandbox for one command."""

    start: list[str]
    """What goes before the command."""
    hidden: list[Path]
    """By the paths that the command knows."""
    linked: list[str]
    """What is read-only because of a hard link."""


class Sandboxes:
    """What lasts from one command to the next: /tmp, and what is known to need hiding."""

    def __init__(self) -> None:
        self.hiding = Hiding()
        self._scratch: Scratch | None = None

    def tmp_of(self, workspace: Workspace) -> Path:
        """A copy has its own beside it, which goes when the copy does."""
        if workspace.is_copy:
            tmp = workspace.folder.with_name("tmp")
            tmp.mkdir(exist_ok=True)
            return tmp
        if not (self._scratch and self._scratch.folder.is_dir()):
            self.close()
            self._scratch = Scratch(workspace.root)
        return self._scratch.folder

    def prepare(self, workspace: Workspace) -> None:
        """Searches the toolchains for keys, so that the first command need not wait for that. It blocks."""
        list(self.hiding.found_in(workspace, mounts.readable(workspace)))

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()


def sandboxes_of(session: Session) -> Sandboxes:
    return session.state("workspace.sandboxes", Sandboxes)


def environment() -> dict[str, str]:
    names = (*_INHERITED, *mounts.TOOLCHAIN_VARIABLES)
    return {name: os.environ[name] for name in names if name in os.environ} | _OWN_VARIABLES


async def check(workspace: Workspace) -> None:
    """Refuses unless a sandbox can be made here."""
    output = Output(head=1000, tail=0, most=100_000)
    arguments = [_program(workspace), *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if await execute(arguments, environment(), Path("/"), output, 10) != 0:
        raise Refused(f"There is no sandbox here ({shorten(output.text, 200)}). {_HOW_TO_ALLOW_IT}")


def enclosure(sandboxes: Sandboxes, workspace: Workspace, walk: Walk, own: Collection[str]) -> Enclosure:
    """`walk` is of the workspace's folder, and `own` names the files that this chat has made. It blocks."""
    root = workspace.root
    readable = mounts.readable(workspace)
    repositories = _repositories(workspace, walk)
    linked = links.covering(walk.linked_outside)
    run_outside = _run_outside(workspace)
    read_only = [*linked, *run_outside]
    hidden = [root / name for name in sandboxes.hiding.inside(workspace, walk, own)]
    layout = _Layout(workspace, sandboxes.tmp_of(workspace))
    for path in mounts.outermost(readable, root):
        layout.mount("--ro-bind", path, path)
    layout.mount("--bind", workspace.folder, root)
    layout.pin([*hidden, *repositories, *(root / name for name in run_outside)])
    for name in filter(lambda name: is_plain(workspace.folder / name), read_only):
        layout.mount("--ro-bind-try", workspace.folder / name, root / name)
    for place, source in repositories.items():
        layout.mount("--ro-bind-try", source, place)
    for path in sandboxes.hiding.outside(workspace, readable, repositories.values()):
        hidden += layout.places_of(path)
    covered = layout.hide(hidden)
    start = [_program(workspace), *_ISOLATION, *layout.words, "--remount-ro", "/", "--chdir", str(root), "--"]
    return Enclosure(start, covered, linked)


class _Layout:
    """The mounts of one command, in the order in which they are made."""

    def __init__(self, workspace: Workspace, tmp: Path) -> None:
        self._workspace = workspace
        self._tmp = tmp
        self._sources: dict[Path, Path] = {}
        self.words = ["--proc", "/proc", "--dev", "/dev", "--bind", str(tmp), str(_TMP)]
        self._clear_way_to(Path.home())
        self.words += ["--tmpfs", str(Path.home())]

    def mount(self, kind: str, source: Path, place: Path) -> None:
        self._clear_way_to(place)
        self._sources[place] = source.resolve()
        self.words += [kind, str(source), str(place)]

    def pin(self, places: Iterable[Path]) -> None:
        """Makes mounts of the folders around these, so that no command can rename them out of their guard."""
        root = self._workspace.root
        for folder in sorted({each for place in places for each in place.parents if root in each.parents}):
            source = self._source_of(folder)
            if is_plain(source) and os.access(source, os.X_OK):
                self.words += ["--bind", str(source), str(folder)]

    def places_of(self, path: Path) -> list[Path]:
        """Wherever a real path shows in the sandbox, under any name."""
        holders = [(place, source) for place, source in self._sources.items() if _holds(source, path)]
        places = [place / path.relative_to(source) for place, source in holders]
        return [*places, path] if _holds(self._workspace.root, path) else places

    def hide(self, places: Iterable[Path]) -> list[Path]:
        """Covers those that exist and are not in a covered folder, and returns them."""
        covered: list[Path] = []
        for place in sorted(set(places)):
            source = self._source_of(place)
            if (covered and _holds(covered[-1], place)) or not (os.path.exists(source) and is_plain(source)):
                continue
            covered.append(place)
            if os.path.isdir(source):
                self.words += ["--tmpfs", str(place), "--remount-ro", str(place)]
            else:
                self.words += ["--ro-bind", str(_empty_file()), str(place)]
        return covered

    def _source_of(self, place: Path) -> Path:
        mount = next(each for each in (place, *place.parents) if each in self._sources)
        return self._sources[mount] / place.relative_to(mount)

    def _clear_way_to(self, place: Path) -> None:
        """/tmp outlasts a command, and bubblewrap would follow a link that one left on the way to a mount."""
        if not _holds(_TMP, place) or any(each in self._sources for each in place.parents):
            return
        path = self._tmp
        for name in place.relative_to(_TMP).parts:
            path /= name
            if os.path.islink(path):
                path.unlink()


def _holds(folder: Path, path: Path) -> bool:
    return f"{path}/".startswith(os.path.join(folder, ""))


def _repositories(workspace: Workspace, walk: Walk) -> dict[Path, Path]:
    """Each `.git` to show read-only, by its place, with its source. A copy borrows the real one."""
    root = workspace.root
    found = {root / name: workspace.folder / name for name in walk.repositories}
    if workspace.is_copy and os.path.lexists(root / ".git"):
        found[root / ".git"] = root / ".git"
    if main := mounts.main_repository(mounts.repository_around(root) or root):
        found[main] = main
    return {place: source for place, source in found.items() if is_plain(source)}


def _run_outside(workspace: Workspace) -> list[str]:
    """The workspace's folders that are run outside the sandbox: those on the PATH, and AIA's Python."""
    folders = (path.resolve() for path in [*mounts.path_folders(), Path(sys.prefix)])
    return sorted(
        {str(each.relative_to(workspace.root)) for each in folders if workspace.root in each.parents}
    )


def _program(workspace: Workspace) -> str:
    outside = (path for path in mounts.path_folders() if not path.resolve().is_relative_to(workspace.root))
    if program := shutil.which("bwrap", path=os.pathsep.join(map(str, outside))):
        return program
    raise Refused(f"There is no sandbox here. {_HOW_TO_GET_IT}")


def _empty_file() -> Path:
    """Unlike /dev/null, it does not stop a program that reads it, such as Git."""
    empty = cache_dir() / "empty"
    if not empty.exists():
        empty.parent.mkdir(parents=True, exist_ok=True)
        empty.touch()
    return empty
