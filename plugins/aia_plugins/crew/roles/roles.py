"""A role is a prompt file: `roles/ID.md` in the prompts directory, or a path."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path

from aia import AiaError, Expander, Session, did_you_mean, shorten

from .shelf import library, table


def folder(session: Session) -> Path:
    return library(session) / (session.settings["prompts.roles_prefix"] or "")


def files(session: Session) -> dict[str, Path]:
    root = folder(session)
    found = {path.relative_to(root).as_posix().removesuffix(".md"): path for path in root.rglob("*.md")}
    return {id: path for id, path in sorted(found.items()) if not path.name.startswith(".")}


def find(session: Session, name: str) -> Path:
    root = folder(session)
    id = name.removeprefix(f"{session.settings['prompts.roles_prefix']}/").removesuffix(".md")
    places = [] if name.startswith(("/", "./", "../", "~")) else [root / f"{id}.md"]
    # A bare id never means a file in the current directory, which may be a stranger's repository.
    if "/" in name or name.endswith(".md"):
        places += [Path(os.path.expanduser(name + suffix)) for suffix in ("", ".md")]
    for path in places:
        if os.path.exists(path) and not os.path.isdir(path):
            return path
    near = did_you_mean(id, files(session)) or " --list-roles shows them all."
    where = shorten(str(places[0]), 200) if places else "that name"
    raise AiaError(f"Role '{shorten(name)}' not found: there is no file {where}.{near}")


class _Rendered:
    def __init__(self) -> None:
        self.texts: dict[tuple[Path, str], str] = {}
        self.lock = asyncio.Lock()


async def text(session: Session, name: str) -> str:
    """Rendered once a session, so that its commands run once and every request starts the same."""
    rendered, key = session.state("roles", _Rendered), (folder(session), name)
    async with rendered.lock:
        if key not in rendered.texts:
            document = session.inputs.document(find(session, name))
            expander = session.service(Expander)
            body = await expander.expand_document(session, document, {}) if expander else document.body
            rendered.texts[key] = body.strip()
    return rendered.texts[key]


def listing(session: Session) -> str:
    return (
        table(session, files(session))
        or f"No roles yet. A role is a file such as {folder(session)}/tutor.md."
    )
