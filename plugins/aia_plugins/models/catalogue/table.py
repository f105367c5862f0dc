"""litellm's table of models, read without importing litellm."""

from __future__ import annotations

import json
import mmap
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@cache
def path() -> Path | None:
    package = find_spec("litellm")
    if package is None or package.origin is None:
        return None
    file = Path(package.origin).with_name("model_prices_and_context_window_backup.json")
    return file if file.is_file() else None


@lru_cache(maxsize=256)
def row(key: str) -> Row | None:
    """One entry. Searching the file for its key takes a fiftieth of the time of parsing the file."""
    if (file := path()) is None:
        return None
    opening = f"{json.dumps(key)}: {{".encode()
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = data.find(opening)
        if found < 0:
            return None
        start = found + len(opening) - 1
        entry: Row = json.JSONDecoder().raw_decode(data[start : start + 2**16].decode(errors="ignore"))[0]
    is_model = key != "sample_spec" and ("litellm_provider" in entry or "alias_of" in entry)
    return entry if is_model else None


def vendor_of(entry: Row) -> str:
    """The name before the slash. Some labels add the API or the model family to it."""
    label: str = entry.get("litellm_provider", "")
    return "vertex_ai" if label.startswith("vertex_ai") else label.removesuffix("_converse")


@lru_cache(maxsize=1024)
def find(vendor: str, id: str) -> Row | None:
    """A vendor's model, which the table may list with or without the vendor's name."""
    # A miss reads the whole file, so the likelier key goes first.
    keys = (id, f"{vendor}/{id}") if vendor in ("openai", "anthropic") else (f"{vendor}/{id}", id)
    for key in keys:
        entry = row(key)
        target = row(entry["alias_of"]) if entry and "alias_of" in entry else entry
        if entry and target and (key != id or vendor_of(target) == vendor):
            return entry
    return None


def is_retired(entry: Row) -> bool:
    return bool(entry.get("deprecation_date", "9999") <= time.strftime("%Y-%m-%d"))


def freshness() -> str:
    if (file := path()) is None:
        return "none, since litellm is not installed"
    when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(file.stat().st_mtime))
    release = next((each.name[8:-10] for each in file.parents[1].glob("litellm-*.dist-info")), "")
    return f"refreshed {when}, with litellm {release}".rstrip()


def chat_models() -> Iterator[tuple[str, Row]]:
    """Every model that can chat, once, as `vendor/id`."""
    file = path()
    seen = set()
    for key, entry in (json.loads(file.read_bytes()) if file else {}).items():
        if entry.get("mode") in ("chat", "responses"):
            prefix = f"{vendor_of(entry)}/"
            name = prefix + key.removeprefix(prefix)
            if name not in seen:
                seen.add(name)
                yield name, entry
