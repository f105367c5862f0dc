"""The files of a folder or a glob that are fit to show to a model."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Container
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from aia.base.errors import AiaError
from aia.kit.git import git, git_root

_MOST_ENTRIES = 200_000
_SAMPLE_BYTES = 8192
_EVERYTHING = ("**", "*")
_COPY = r"[ ](-[ ])?copy | [ ]\(?\d+\)?"  # as file managers and browsers name one
_BACKUP = r"[~\#] | \.(bak|backup|old|orig|save|sw[op])"  # as editors do
_KEY_NAME = rf"""(?ix) [.\#]? (
    env(rc)? | \.env[._-].* | id_(rsa|dsa|ecdsa|ed25519)(_sk)?
    | .*\.(env(rc)?|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars) | kubeconfig
    | \.?(credentials|secrets?)({_COPY})*(\.(json|ya?ml|toml|ini|txt))? | client_secret.*\.json
) ({_COPY} | {_BACKUP})*"""
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
_PUBLIC_CERTIFICATES = "cacert.pem"  # every Python environment has one, in pip
_PRIVATE_KEY = rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([\w+/]{40}|Proc-Type|Version)"

Ignores = Callable[[str], bool]
"""Whether Git ignores a path, which starts at the listed folder and ends in a slash if it is a folder."""


class Listing(NamedTuple):
    """What `list_files` found."""

    files: list[str]
    """Sorted, and relative to the folder unless the pattern is absolute."""
    left_out: dict[str, str]
    """The reason for each entry that was left out. A folder is one entry, and ends in a slash."""

    @property
    def notice(self) -> str:
        """A sentence such as `Left out: 3 ignored by Git, 1 binary.`, or ''."""
        reasons = Counter(self.left_out.values())
        counts = ", ".join(f"{reasons[reason]:,} {reason}" for reason in sorted(reasons))
        return f"Left out: {counts}." if counts else ""


def list_files(
    folder: Path,
    pattern: str = "**",
    *,
    hidden: bool = False,
    documents: tuple[str, ...] = (),
    look_inside: bool = True,
) -> Listing:
    """The files that match a glob, less those that are ignored, hidden, binary, keys, or links to elsewhere.

    It blocks, and refuses a tree of more than 200,000 entries. `hidden` keeps hidden files, and
    `documents` are the suffixes of binary files to keep. With `look_inside` off no file is opened,
    and the caller can ask `reason_to_leave_out` of those that it reads.
    """
    parts = pattern.split("/")
    first_wild = next((n for n, part in enumerate(parts) if re.search(r"[*?[]", part)), len(parts) - 1)
    start = "".join(f"{part}/" for part in parts[:first_wild])
    wanted = tuple(filter(None, parts[first_wild:]))
    if not wanted or wanted[-1] == "**":
        wanted = (*wanted[:-1], *_EVERYTHING)
    walk = _Walk(os.path.realpath(folder / start), hidden)
    walk.run(wanted)
    files = []
    for name in sorted(walk.files):
        if look_inside and (reason := reason_to_leave_out(walk.root + name, documents)):
            walk.left_out[name] = reason
        else:
            files.append(start + name)
    return Listing(files, {start + name: reason for name, reason in walk.left_out.items()})


def is_key_file(path: Path | str, content: bytes | None = None) -> bool:
    """Whether a file holds keys: by its name, that of the file it links to, or a private key at its start.

    With `content`, only that and the name are judged, whatever is on the disk.
    """
    name = os.path.basename(path)
    if content is not None:
        return has_key_name(name) or bool(re.search(_PRIVATE_KEY, content[:_SAMPLE_BYTES]))
    target = os.path.realpath(path)
    if has_key_name(name) or has_key_name(os.path.basename(target)):
        return True
    return os.path.isfile(target) and bool(re.search(_PRIVATE_KEY, _sample(target)))


def reason_to_leave_out(path: str, documents: tuple[str, ...] = ()) -> str:
    """Why a listing leaves out this file once it has looked inside, or ''."""
    sample = _sample(path)
    if re.search(_PRIVATE_KEY, sample):
        return "with keys"
    if path.lower().endswith(documents) or sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        return ""
    if sample.startswith(b"%PDF-"):
        return "binary"
    if b"\0" not in sample:
        return ""
    odd = sample.count(0) + sample.decode(errors="replace").count("\ufffd")
    return "binary" if odd * 100 >= len(sample) else ""


def has_key_name(name: str) -> bool:
    """Whether files of this name hold keys, as `.env` and `id_rsa` do. Nothing is read."""
    is_public = name.endswith(_TEMPLATE_ENDINGS) or name == _PUBLIC_CERTIFICATES
    return bool(re.fullmatch(_KEY_NAME, name)) and not is_public


def _sample(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(_SAMPLE_BYTES)
    except OSError:
        return b""  # whoever reads it will name the cause


class _Folder(NamedTuple):
    """A folder that is yet to be visited."""

    path: str
    patterns: set[tuple[str, ...]]
    """What is left to match of the glob, in each way that it has matched so far."""
    rules: tuple[Ignores, ...] = ()
    git_decides: bool = False


class _Walk:
    """One pass over a tree. It follows no link to a folder, and so cannot loop."""

    def __init__(self, root: str, hidden: bool) -> None:
        self.root = os.path.join(root, "")
        self.files: set[str] = set()
        self.left_out: dict[str, str] = {}
        self._hidden = hidden
        self._links: dict[str, str] = {}
        self._barred: set[str] = set()
        self._entries = 0

    def run(self, wanted: tuple[str, ...]) -> None:
        if not os.path.isdir(self.root):
            return
        pending = [_Folder("", {wanted})]
        while pending:
            pending += self._visit(pending.pop())
        for name, target in self._links.items():
            if any(each in self._barred for each in _with_parents(target)):
                self.left_out[name] = "linking to what is left out"
            else:
                self.files.add(name)

    def _visit(self, folder: _Folder) -> list[_Folder]:
        """Notes a folder's files, and returns the folders in it that may hold more."""
        entries = self._scan(folder.path)
        folder = self._with_own_rules(folder, entries)
        below = []
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            path = folder.path + name + ("/" if is_folder else "")
            reason = self._reason(name, path, folder)
            if reason:
                self._barred.add(path)
            rest = _after(name, folder.patterns)
            is_wanted = any(rest) if _leads_to_folder(entry) else () in rest
            if not is_wanted:
                continue
            if reason:
                self.left_out[path] = reason
            elif is_folder:
                below.append(folder._replace(path=path, patterns=rest - {()}))
            elif entry.is_file(follow_symlinks=False):
                self.files.add(path)
            else:
                self._note_link(path)
        return below

    def _with_own_rules(self, folder: _Folder, names: Container[str]) -> _Folder:
        if not folder.path or ".git" in names:
            by_git = _ignored_in_repository(self.root, folder.path)
            rules = (by_git,) if by_git else _ignored_by_files_above(self.root, folder.path)
            folder = folder._replace(rules=rules, git_decides=bool(by_git))
        if ".gitignore" in names and not folder.git_decides:
            folder = folder._replace(
                rules=(*folder.rules, _ignored_by_file(self.root, self.root + folder.path))
            )
        return folder

    def _scan(self, folder: str) -> dict[str, os.DirEntry[str]]:
        entries = {}
        try:
            with os.scandir(self.root + folder) as scan:
                for entry in scan:
                    entries[entry.name] = entry
                    self._entries += 1
                    if self._entries > _MOST_ENTRIES:
                        raise AiaError(
                            f"{self.root} holds more than {_MOST_ENTRIES:,} files. Name a folder inside it."
                        )
        except OSError:
            self.left_out[folder] = "unreadable"
        return entries

    def _reason(self, name: str, path: str, folder: _Folder) -> str:
        if not path.endswith("/") and has_key_name(name):
            return "with keys"
        if name.startswith("."):
            dotted = (part for pattern in folder.patterns for part in pattern if part.startswith("."))
            if name == ".git" or not (self._hidden or any(fnmatchcase(name, part) for part in dotted)):
                return "hidden"
        if name.startswith("~$"):  # Office's note that a document is open, which it hides too
            return "hidden"
        return "ignored by Git" if any(ignores(path) for ignores in folder.rules) else ""

    def _note_link(self, path: str) -> None:
        target = os.path.realpath(self.root + path)
        if not f"{target}/".startswith(self.root):
            self.left_out[path] = "linking outside"
        elif os.path.isfile(target):
            self._links[path] = target.removeprefix(self.root)
        else:
            self.left_out[path] = "not a plain file"


def _leads_to_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _with_parents(path: str) -> list[str]:
    return [path, *(f"{parent}/" for parent in Path(path).parents)]


def _after(name: str, patterns: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """What is left to match of each pattern, past this name. An empty one has matched in full."""
    if patterns == {_EVERYTHING}:
        return {_EVERYTHING, ()}
    rest = set()
    for pattern in patterns:
        while pattern[0] == "**":
            rest.add(pattern)
            pattern = pattern[1:]
        if fnmatchcase(name, pattern[0]):
            rest.add(pattern[1:])
    return rest


def _ignored_in_repository(root: str, folder: str) -> Ignores | None:
    """Git's own word, or `None` outside a repository and in a folder that is itself ignored."""
    path = Path(root, folder)
    if not git_root(path):
        return None
    try:
        output = git(path, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    except AiaError:
        return None
    if output == b"./\0":
        return None
    return {folder + name for name in os.fsdecode(output).split("\0")}.__contains__


def _ignored_by_files_above(root: str, folder: str) -> tuple[Ignores, ...]:
    """The ignore rules above a folder, where Git will not read the repository. An ignored one gets none."""
    path = Path(root, folder)
    top = git_root(path)
    above = [each for each in path.parents if top and each.is_relative_to(top)]
    rules = tuple(_ignored_by_file(root, os.path.join(each, "")) for each in above)
    return () if any(ignores(folder) for ignores in rules) else rules


def _ignored_by_file(root: str, folder: str) -> Ignores:
    """The rules in the `.gitignore` of a folder, whose path is absolute and ends in a slash."""
    from pathspec import GitIgnoreSpec

    path = Path(folder, ".gitignore")
    try:
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []
        spec = GitIgnoreSpec.from_lines(lines)
    except (OSError, ValueError) as error:
        raise AiaError(f"Cannot use {path}: {getattr(error, 'strerror', error)}.") from None
    return lambda name: spec.match_file((root + name).removeprefix(folder))
