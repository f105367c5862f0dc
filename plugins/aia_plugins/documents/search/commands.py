"""`/docs`, `--search` and `--forget-index`."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path

from aia import AiaError, Session, in_thread, shorten, start_of_paths

from . import forgetting
from .places import named_paths, place
from .searching import Hit, search
from .words import folded, telling_terms

_LISTED = 10
_PREVIEW_LINES = 3


async def docs(session: Session, args: str) -> None:
    """Adds paths to those that are searched, and indexes them now."""
    if args == "--clear":
        session.settings.set("search.docs", [])
    elif args:
        before = named_paths(session)
        added = [place(name).name for name in _names(start_of_paths(session), args)]
        session.settings.set("search.docs", list(dict.fromkeys([*before, *added])))
        try:
            await search(session, [], 0)
        except BaseException:
            session.settings.set("search.docs", before)
            raise
    paths = ", ".join(named_paths(session))
    session.show(f"Searching for each message: {paths}" if paths else "No documents are searched.")


async def list_passages(session: Session, query: str) -> int:
    if not session.settings["search.docs"]:
        raise AiaError("--search needs --docs PATH, to say where to look.")
    if not query.strip():
        raise AiaError("--search needs words to look for.")
    (hits,) = await search(session, [query.encode(errors="replace").decode()], _LISTED)
    if not hits:
        session.notice("Nothing was found.")
    elif session.settings["search.as_json"]:
        session.screen.write("\n".join(map(_as_json, hits)))
    else:
        width = max(session.screen.out_width or 160, 20)
        session.screen.write("\n\n".join(_preview(hit, query, width) for hit in hits))
    return 0


async def forget(session: Session, path: str) -> str:
    names = [os.path.expanduser(path)] if path else named_paths(session)
    if not names:
        raise AiaError("--forget-index needs a path, or --docs PATH.")
    return "\n".join([line for name in names for line in await in_thread(forgetting.forget, name)])


def _names(folder: Path, args: str) -> list[str]:
    try:
        words = [args] if os.path.exists(folder / os.path.expanduser(args)) else shlex.split(args)
    except ValueError:
        words = [args]
    return [word and str(folder / os.path.expanduser(word)) for word in words]


def _as_json(hit: Hit) -> str:
    source = hit.source
    fields = {"path": source.path, "start": source.start, "end": source.end, "page": source.page}
    return json.dumps({**fields, "score": round(hit.score, 4), "text": hit.text, "context": hit.context})


def _preview(hit: Hit, query: str, width: int) -> str:
    """Its place and score, over the lines that hold most of the query."""
    wanted = telling_terms(query)
    lines = list(filter(str.strip, hit.text.split("\n")))
    by_worth = sorted(
        range(len(lines)), key=lambda n: -sum(term in folded(lines[n]).lower() for term in wanted)
    )
    shown = [f"  {shorten(lines[n], width - 2)}" for n in sorted(by_worth[:_PREVIEW_LINES])]
    return "\n".join([f"{hit.source.label}  ({hit.score:.2f})", *shown])
