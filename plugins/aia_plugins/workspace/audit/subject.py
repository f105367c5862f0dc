"""What is audited: the change that a revision means, and its diff."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from aia import AiaError, git, git_root, shorten
from aia_plugins.workspace._shared.blind_spots import behind_a_filter, busy_submodules, clean_in_lfs
from aia_plugins.workspace._shared.diffs import FileDiff, split_diff
from aia_plugins.workspace._shared.git_names import git_names

_DIFF = ("--find-renames", "--unified=8", "--src-prefix=a/", "--dst-prefix=b/")
_MOST_MESSAGE_CHARS = 4000


class Subject(NamedTuple):
    """A change to audit."""

    id: str
    """The commit that it ends at, or a word for what is not committed."""
    title: str
    """It follows "Audit"."""
    files: list[FileDiff]
    """Those under the folder, apart from the new ones that Git does not track."""
    untracked: list[str]
    elsewhere: list[str]
    """The changed files of the repository that are outside the folder."""
    commit: str = ""
    """Whose files the robots read. With none, they read the folder as it is."""
    messages: str = ""
    """What its commits say of themselves."""
    edited_since_staged: Sequence[str] = ()
    """The files of which a commit would now take another version than the one that is audited."""
    uncommitted: Sequence[str] = ()
    """The files that have changed since, if it ends at the last commit."""
    unseen: Mapping[str, str] = {}
    """The uncommitted work that Git cannot show, each with the reason."""


def subject_of(folder: Path, revision: str) -> Subject:
    """It blocks, and raises if there is nothing to audit."""
    if not git_root(folder):
        raise AiaError("There is nothing to audit: this folder is in no Git repository.")
    head = _commit(folder, "HEAD")
    uncommitted = _uncommitted(folder, head)
    is_dirty = bool(uncommitted.files or uncommitted.untracked or uncommitted.edited_since_staged)
    if revision or (head and not is_dirty and not uncommitted.elsewhere):
        subject = _committed(folder, revision or "HEAD")
    else:
        subject = uncommitted
    if not (subject.files or subject.untracked or subject.edited_since_staged):
        where = " in this folder. Run it at the repository's top" if subject.elsewhere else ""
        raise AiaError(f"There is nothing to audit: {subject.title} changes no file{where}.")
    if not head or subject.commit != head:
        return subject
    subject = subject._replace(unseen=uncommitted.unseen)
    if not is_dirty:
        return subject._replace(commit="")
    return subject._replace(uncommitted=[*(file.name for file in uncommitted.files), *uncommitted.untracked])


def is_revision(folder: Path, word: str) -> bool:
    return bool(git_root(folder) and _commit(folder, word))


def _uncommitted(folder: Path, head: str) -> Subject:
    files, elsewhere = _diff(folder, head or _empty_tree(folder))
    unchanged = set(clean_in_lfs(folder, ""))
    filtered = dict.fromkeys(behind_a_filter(folder), "its Git filter is not run: stage any change")
    submodules = dict.fromkeys(busy_submodules(folder), "a submodule's uncommitted work: audit it there")
    files = [file for file in files if not (file.name in unchanged or file.name in filtered)]
    untracked = git_names(folder, "ls-files", "--others", "--exclude-standard", "--", ":/")
    if all(_is_empty(folder / name) for name in untracked):  # as `> audit.json` has just made one
        untracked = []
    inside = [name for name in untracked if not name.startswith("../")]
    elsewhere += [name for name in untracked if name.startswith("../")]
    subject = Subject("uncommitted", "the uncommitted change", files, inside, elsewhere)
    return subject._replace(edited_since_staged=edited_since_staged(folder), unseen=filtered | submodules)


def edited_since_staged(folder: Path) -> list[str]:
    staged = set(git_names(folder, "diff", "--name-only", "--relative", "--cached"))
    if not staged:
        return []
    edited = staged.intersection(git_names(folder, "diff", "--name-only", "--relative"))
    return sorted(edited.difference(clean_in_lfs(folder, "")))


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _committed(folder: Path, revision: str) -> Subject:
    ends = re.split(r"\.\.\.?", revision, maxsplit=1)
    is_range = len(ends) == 2
    first = _commit(folder, ends[0] or "HEAD")
    last = _commit(folder, ends[1] or "HEAD") if is_range else first
    if not (first and last):
        raise AiaError(
            f"'{shorten(revision)}' is not a commit or a range of them. A message needs a space in it."
        )
    if is_range:
        # Also for A..B: what A has gained since the two parted is no part of the change.
        files, elsewhere = _diff(folder, f"{first}...{last}")
        title = f"the range {revision}"
    else:
        files, elsewhere = _diff(folder, _parent(folder, last), last)
        title = f"commit {last[:10]}"
    commits = [f"{first}..{last}"] if is_range else ["--max-count=1", last]
    messages = git(folder, "log", "--format=%B", *commits, "--").decode(errors="replace").strip()
    return Subject(last[:10], title, files, [], elsewhere, last, messages[:_MOST_MESSAGE_CHARS])


def _commit(folder: Path, name: str) -> str:
    """The id of the commit with this name, or ''."""
    if name.startswith(("-", "^")):
        return ""
    return (
        git(folder, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1, 128)).decode().strip()
    )


def _parent(folder: Path, commit: str) -> str:
    if parent := _commit(folder, f"{commit}^"):
        return parent
    if b"\nparent " in git(folder, "cat-file", "commit", commit).partition(b"\n\n")[0]:
        raise AiaError("This shallow clone lacks the commit before it. Run `git fetch --deepen 1`.")
    return _empty_tree(folder)


def _empty_tree(folder: Path) -> str:
    return git(folder, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _diff(folder: Path, *ends: str) -> tuple[list[FileDiff], list[str]]:
    """The diffs of the files under the folder, and the names of the others."""

    def files(*words: str) -> list[FileDiff]:
        return split_diff(os.fsdecode(git(folder, "diff", *_DIFF, *words)))[1]

    inside = files("--relative", *ends, "--", ".")
    top = git_root(folder)
    if top == folder.resolve():
        return inside, []
    others = files("--no-relative", *ends, "--", ":/", ":!.")
    return inside, [os.path.relpath(f"{top}/{each.name}", folder) for each in others]
