"""The folder that robots work in, and which of its paths are theirs to use unasked."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aia import (
    AiaError,
    Refused,
    Session,
    cache_dir,
    config_dir,
    data_dir,
    git,
    git_root,
    is_key_file,
    prompts_dir,
    shorten,
)
from aia_plugins.workspace._shared.git_names import git_names

if TYPE_CHECKING:
    from .walk import Stamp, Walk

_IGNORED = ("--others", "--ignored", "--exclude-standard", "--directory")
_TRACKED_THOUGH_IGNORED = ("--cached", "--ignored", "--exclude-standard")


class Workspace:
    """A folder, and what the robots have seen of it."""

    def __init__(self, session: Session, root: Path) -> None:
        self.session = session
        self.root = root.resolve()
        """The path that robots and their commands know it by."""
        self.folder = self.root
        """Where its files really are. That is elsewhere for a copy."""
        self.seen: dict[Path, int] = {}
        """The hash of each file that the model knows, as it last read or wrote it."""
        self.just_written: Path | None = None
        """The file that the call under way has changed."""
        if Path.home().resolve().is_relative_to(self.root):
            raise AiaError(
                f"{self.root} is your home folder or holds it, so it cannot be a workspace. "
                "Start AIA in a project's folder."
            )

    @property
    def sandboxed(self) -> bool:
        return bool(self.session.settings["sandbox.enabled"])

    @property
    def is_copy(self) -> bool:
        return self.folder != self.root

    @property
    def room(self) -> float:
        """The most bytes of it that the record keeps before a command."""
        return float(self.session.settings["workspace.copy_mb"] * 2**20)

    def walk_anew(self) -> Walk:
        """For a command that no record follows. It blocks."""
        from .walk import Walk

        return Walk(self.folder)

    def locate(self, given: str) -> Path:
        """The real path behind one that a robot gave."""
        if "\0" in given:
            raise AiaError("A path cannot hold a NUL.")
        path = Path(os.path.expanduser(given) if given.startswith("~/") else given)
        if path.is_relative_to(self.root):
            path = path.relative_to(self.root)
        return Path(os.path.realpath(self.folder / path))

    def name_of(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)

    def reason_to_ask(self, given: str) -> str:
        """Why the user has a say before this path is used, or ''."""
        path = self.locate(given)
        if not path.is_relative_to(self.folder):
            return "is outside the workspace"
        if is_key_file(path) or is_key_file(self.folder / given):
            return "holds keys"
        if in_git_folder(path.relative_to(self.folder)):
            return "is in .git"
        if self.is_aias_own(path):
            return "is AIA's own"
        if self.is_hidden(path):
            return "is in sandbox.hide"
        if path != self.folder and self.ignored_and_untracked([self.name_of(path)]):
            return "is ignored by Git"
        return ""

    def is_guarded(self, path: Path) -> bool:
        """Whether a file holds keys, is AIA's own, or is kept from being read by the user or a plugin."""
        return is_key_file(path) or self.is_aias_own(path) or self.is_hidden(path) or self.is_refused(path)

    def is_hidden(self, path: Path) -> bool:
        if not self.session.settings["sandbox.hide"]:
            return False
        from .hiding import is_hidden_by_setting

        return is_hidden_by_setting(self, path)

    def is_refused(self, path: Path) -> bool:
        try:
            self.session.inputs.check_read(path)
        except Refused:
            return True
        return False

    def writable(self, given: str) -> Path:
        """The real path of a file that may be written. Raises for any other."""
        path = self.locate(given)
        if not path.is_relative_to(self.folder):
            raise AiaError(f"{shorten(given, 200)} is outside the workspace, and nothing is written there.")
        if in_git_folder(path.relative_to(self.folder)) or in_git_folder(Path(given)):
            raise AiaError(f"{shorten(given, 200)} is in .git, and nothing is written there.")
        return path

    @cached_property
    def aias_own(self) -> list[Path]:
        """AIA's settings, keys, plugins and saved chats. A folder that the user works in is left out."""
        settings = self.session.settings
        paths = [config_dir(), data_dir(), cache_dir(), prompts_dir()]
        paths += [settings["paths.plugins_dir"], settings.file]
        real = (Path(os.path.realpath(path)) for path in paths if path)
        return [path for path in real if not self.root.is_relative_to(path)]

    def is_aias_own(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.aias_own))

    # What Git ignores

    @cached_property
    def git_dir(self) -> Path | None:
        """`None` in a repository. Elsewhere an empty one stands in, so that Git still reads .gitignore."""
        top = git_root(self.folder)
        if not top or self.is_copy or not _is_repository(self.folder):
            return empty_repository()
        is_ignored = top != self.folder and git(self.folder, "check-ignore", ".", ok=(0, 1))
        return empty_repository() if is_ignored else None

    def ignored(self, names: Iterable[str]) -> set[str]:
        """Those that an ignore rule matches."""
        return _ignored(self.folder, names, self.git_dir)

    def ignored_and_untracked(self, names: Collection[str]) -> set[str]:
        """Those that are private by the word of Git."""
        untracked = set(names) - self._index.names() if names and not self.git_dir else names
        return self.ignored(untracked) | self.ignored_in_submodules(untracked)

    @cached_property
    def _index(self) -> _Index:
        return _Index(self.folder)

    def ignored_in_submodules(self, names: Collection[str]) -> set[str]:
        """Those that a repository inside this folder ignores, and does not track."""
        top_of = cache(self._submodule_of)
        inner: dict[Path, list[str]] = {}
        for name in names:
            if top := top_of(os.path.dirname(name)):
                inner.setdefault(top, []).append(os.path.relpath(self.folder / name, top))
        found = set()
        for top in filter(_is_repository, inner):
            untracked = _ignored(top, inner[top]).difference(
                _names(top, "ls-files", *_TRACKED_THOUGH_IGNORED)
            )
            found |= {self.name_of(top / name) for name in untracked}
        return found

    def _submodule_of(self, folder: str) -> Path | None:
        path = self.folder / folder
        top = git_root(path)
        return top if top and self.folder in top.parents and path.is_relative_to(top) else None

    def ignored_entries(self, repositories: Iterable[str]) -> list[str]:
        """All that Git ignores, with a whole folder as one name. `repositories` names each `.git`."""
        names = _names(self.folder, "ls-files", *_IGNORED, git_dir=self.git_dir)
        for top in {(self.folder / name).parent for name in repositories} - {self.folder}:
            if _is_repository(top):
                names += [self.name_of(top / name) for name in _names(top, "ls-files", *_IGNORED)]
        return [name.removesuffix("/") for name in names]

    def tracked_though_ignored(self) -> list[str]:
        return _names(self.folder, "ls-files", *_TRACKED_THOUGH_IGNORED, git_dir=self.git_dir)


class _Index:
    """What Git tracks under a folder. Most files that robots name are tracked, and so need no more of Git."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "index")).removesuffix("\n")
        self._known: tuple[Stamp | None, set[str]] = (None, set())

    def names(self) -> set[str]:
        from .walk import stamp_at

        stamp = stamp_at(self._file)  # Git replaces the file at each change
        if stamp != self._known[0]:
            self._known = (stamp, set(_names(self._folder, "ls-files")))
        return self._known[1]


def _is_repository(folder: Path) -> bool:
    """Whether Git will work here. It refuses a broken repository, and another user's."""
    return bool(git(folder, "rev-parse", "--git-dir", ok=(0, 128)))


def _ignored(folder: Path, names: Iterable[str], git_dir: Path | None = None) -> set[str]:
    # Git refuses a name that leads through a link, as one from an old commit may.
    plain = [name for name in names if is_plain((folder / name).parent)]
    if not plain:
        return set()
    asked = os.fsencode("".join(f"./{name}\0" for name in plain))
    found = _names(folder, "check-ignore", "--no-index", "--stdin", input=asked, git_dir=git_dir)
    return {name.removeprefix("./") for name in found}


def _names(
    folder: Path, subcommand: str, *words: str, input: bytes = b"", git_dir: Path | None = None
) -> list[str]:
    return git_names(folder, subcommand, *words, input=input, ok=(0, 1), git_dir=git_dir)


def is_plain(path: Path) -> bool:
    """Whether no link leads through it."""
    return os.path.realpath(path) == str(path)


def in_git_folder(path: Path) -> bool:
    return any(part.casefold() == ".git" for part in path.parts)


def empty_repository(folder: Path | None = None) -> Path:
    """Makes the least that Git takes for a repository, by default in AIA's cache."""
    folder = folder or cache_dir() / "empty-repository"
    if not (folder / "HEAD").exists():
        for name in ("objects", "refs", "info"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
    return folder
