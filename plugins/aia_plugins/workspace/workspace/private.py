"""Finding the keys and sockets in folders that the sandbox mounts, so that it can cover them."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aia import has_key_name, is_key_file

_PACKAGES = re.compile(r"/(node_modules|(site|dist)-packages|lib/python[\d.]+|gems|\.cargo/\w+|pkg/mod)/")
_PUBLIC = (b"CERTIFICATE", b"PUBLIC KEY", b"CRL", b"PARAMETERS", b"REQUEST")
_START_BYTES = 8192
_MOST_BYTES = 1_000_000


class _Listing(NamedTuple):
    """What one folder held. It stays true until the folder's change time moves."""

    changed: int
    suspects: list[str]
    folders: list[str]


_listings: dict[tuple[str, bool], _Listing] = {}


def is_private(path: Path) -> bool:
    """For a file that looks like a key: whether there is something in it to hide."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            return False
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES)
    except OSError:
        return os.path.exists(path)  # its owner could make it readable
    # A package's own test keys are published, and its code may need them.
    if _PACKAGES.search(str(path)) and not path.name.startswith(".") and mode & stat.S_IROTH:
        return False
    blocks = re.findall(rb"-----BEGIN ([^-\n]*)", content) if path.suffix in (".pem", ".crt") else []
    is_public = bool(blocks) and all(block.endswith(_PUBLIC) for block in blocks)
    is_public &= len(content) < _MOST_BYTES  # a key could follow
    is_a_program = content.startswith(b"\x7fELF")  # such as `env`
    return bool(content) and not is_public and not is_a_program


def found_under(top: Path, *, look_inside: bool, skipped: Path | None = None) -> Iterator[Path]:
    """The real paths of private key files, sockets, pipes, each `.git`, and folders that cannot be listed.

    Without `look_inside`, and among packages, a key file is known by its name alone.
    """
    pending = [str(top)] if top.is_dir() else []
    left_out = str(skipped)
    while pending:
        folder = pending.pop()
        if folder == left_out:
            continue
        try:
            listing = _listing(folder, look_inside)
        except FileNotFoundError:
            continue
        except OSError:
            yield Path(folder)
            continue
        pending += listing.folders
        for path in map(Path, listing.suspects):
            if path.name == ".git" or not os.path.isfile(path):
                yield path
            elif is_private(target := path.resolve()):
                yield target


def _listing(folder: str, look_inside: bool) -> _Listing:
    changed = os.stat(folder).st_ctime_ns
    listing = _listings.get((folder, look_inside))
    if listing and listing.changed == changed:
        return listing
    listing = _Listing(changed, [], [])
    opens_files = look_inside and not _PACKAGES.search(f"{folder}/")
    # Git's own folders may have a branch named `secrets`. Bytecode is half of an installed Python.
    passed_over = ("objects", "refs", "logs") if "/.git/" in f"{folder}/" else ("__pycache__",)
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name == ".git":
                listing.suspects.append(entry.path)
            elif entry.is_dir(follow_symlinks=False):
                if entry.name not in passed_over:
                    listing.folders.append(entry.path)
            elif _is_suspect(entry, opens_files):
                listing.suspects.append(entry.path)
    _listings[folder, look_inside] = listing
    return listing


def _is_suspect(entry: os.DirEntry[str], opens_files: bool) -> bool:
    if not entry.is_file(follow_symlinks=False):
        return not entry.is_symlink() or (has_key_name(entry.name) and os.path.isfile(entry))
    if opens_files:
        with suppress(OSError), open(entry, "rb", buffering=0) as file:
            return is_key_file(entry.name, file.read(_START_BYTES))
    return has_key_name(entry.name)


def bound_sockets() -> list[Path]:
    """Where the kernel says that servers listen. It covers the folders that are not searched."""
    try:
        table = Path("/proc/net/unix").read_bytes()
    except OSError:
        return []
    names = map(os.fsdecode, set(re.findall(rb"(?m) \d+ (/.*)$", table)))
    return [
        Path(os.path.realpath(name)) for name in names if not (os.path.isfile(name) or os.path.isdir(name))
    ]


def configs_with_a_login(repository: Path) -> Iterator[Path]:
    """The configs in a `.git` that hold a password or a token, as a CI job's often does."""
    for config in [repository / "config", *repository.glob("modules/**/config")]:
        with suppress(OSError):
            if config.is_file() and re.search(rb"(?i)https?://[^/\s]+@|extraheader", config.read_bytes()):
                yield config
