"""The changes of each turn on disk, so that /diff and /undo still cover them in a continued chat."""

from __future__ import annotations

import json
import time
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aia import AiaError, is_key_file, write_whole

from . import records_folder
from .changes import Change, Version

_DAYS = 30


def save(asked: float, changes: Iterable[Change]) -> None:
    """A turn is known by the time of its question, which a saved chat and its forks all keep."""
    rows = [_as_row(change) for change in changes if not is_key_file(change.path)]
    path = _path(asked)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, json.dumps(rows).encode())
    except OSError as error:
        raise AiaError(f"Cannot write {path}: {error.strerror}. /undo works only until AIA exits.") from None
    for other in path.parent.iterdir():
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _DAYS * 86400:
                other.unlink()


def load(asked: float) -> list[Change]:
    path = _path(asked)
    try:
        return [_from_row(row) for row in json.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError, KeyError):
        raise AiaError(f"Cannot read {path}, so /diff and /undo leave out one turn's changes.") from None


def delete(asked: float) -> None:
    with suppress(OSError):
        _path(asked).unlink()


def _path(asked: float) -> Path:
    return records_folder() / f"{asked:.6f}.json"


def _as_row(change: Change) -> dict[str, Any]:
    return {
        "path": str(change.path),
        "before": _encoded(change.before),
        "after": _encoded(change.after),
        "new_folders": [str(folder) for folder in change.new_folders],
    }


def _from_row(row: dict[str, Any]) -> Change:
    folders = tuple(map(Path, row["new_folders"]))
    return Change(Path(row["path"]), _decoded(row["before"]), _decoded(row["after"]), folders)


def _encoded(version: Version | None) -> dict[str, Any] | None:
    return {"data": b64encode(version.data).decode(), "mode": version.mode} if version else None


def _decoded(fields: dict[str, Any] | None) -> Version | None:
    return Version(b64decode(fields["data"]), fields["mode"]) if fields else None
