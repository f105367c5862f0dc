"""The folders, files and globs that are searched."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, Listing, Session, cache_dir, list_files, shorten


class Place(NamedTuple):
    """One path of `--docs`. Each has an index of its own, whichever others it is searched with."""

    name: str
    folder: str
    """Where the names of its files start."""
    pattern: str

    @property
    def index_folder(self) -> Path:
        digest = hashlib.sha256(os.fsencode(os.path.realpath(self.name))).hexdigest()
        return _indexes_folder() / digest[:24]

    def listing(self) -> Listing:
        if self.pattern:
            return list_files(Path(self.folder), self.pattern, look_inside=False)
        return Listing([os.path.basename(self.name)], {})

    def path_of(self, file: str) -> str:
        return os.path.join(self.folder, file).removeprefix("./")


def _indexes_folder() -> Path:
    return cache_dir() / "search"


def all_indexes() -> list[Path]:
    return sorted(filter(Path.is_dir, _indexes_folder().glob("*")))


def place(name: str) -> Place:
    if os.path.isdir(name):
        return Place(name, name, "**")
    if os.path.isfile(name):
        return Place(name, os.path.dirname(name), "")
    if any(sign in name for sign in "*?["):
        return Place(name, "", name)
    raise AiaError(f"There is no folder or file named '{shorten(name, 200)}' to search.")


def named_paths(session: Session) -> list[str]:
    paths = session.settings["search.docs"]
    if "" in paths:
        raise AiaError("--docs has an empty path. For the current directory, give a full stop.")
    return [str(session.settings.path("search.docs", path)) for path in paths]


def places(session: Session) -> list[Place]:
    """Those of the setting, each once, in the order in which every process locks them."""
    paths = named_paths(session)
    try:
        by_index = {each.index_folder: each for each in map(place, paths)}
    except AiaError as error:
        raise AiaError(f"{error} --no-docs or /docs --clear turns the search off.") from None
    return [by_index[folder] for folder in sorted(by_index)]
