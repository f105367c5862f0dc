"""What Git misjudges among uncommitted files, since AIA lets it run no filter and enter no submodule."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from aia import git, git_root

from .git_names import git_names

_SUBMODULE = "160000 "


def clean_in_lfs(folder: Path, revision: str) -> list[str]:
    """The files of Git LFS that only seem changed."""
    clean = []
    for name in _seemingly_changed(folder, ":(attr:filter=lfs)"):
        with open(folder / name, "rb") as file:
            pointer = f"\noid sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}\n".encode()
        versions = (f":./{name}", f"{revision or 'HEAD'}:./{name}")
        if all(pointer in git(folder, "cat-file", "blob", each, ok=(0, 128)) for each in versions):
            clean.append(name)
    return clean


def behind_a_filter(folder: Path) -> list[str]:
    """The files of other filters that may have changed. Their diff would show what the filter keeps out."""
    keys = git_names(folder, "config", r"^filter\..+\.(clean|process)$", ok=(0, 1))
    filters = {key.removeprefix("filter.").rpartition(".")[0] for key in keys} - {"lfs"}
    if not filters:
        return []
    names = _seemingly_changed(folder, ":(exclude,attr:!filter)")
    asked = os.fsencode("".join(f"{name}\0" for name in names))
    values = git_names(folder, "check-attr", "--stdin", "filter", input=asked)[2::3]
    return [name for name, value in zip(names, values, strict=True) if value in filters]


def busy_submodules(folder: Path) -> list[str]:
    """Those with uncommitted work. Each is asked by itself, so that its own config runs nothing either."""
    if not ((git_root(folder) or folder) / ".gitmodules").exists():
        return []
    entries = git_names(folder, "ls-files", "--stage")
    names = (entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE))
    return [name for name in names if _is_busy(folder / name)]


def _is_busy(submodule: Path) -> bool:
    is_checked_out = os.path.exists(submodule / ".git") and not submodule.is_symlink()
    return is_checked_out and bool(git(submodule, "status", "--short") or busy_submodules(submodule))


def _seemingly_changed(folder: Path, pattern: str) -> list[str]:
    listed = git_names(folder, "ls-files", "--modified", "--", pattern)
    return [name for name in listed if os.path.isfile(folder / name) and not os.path.islink(folder / name)]
