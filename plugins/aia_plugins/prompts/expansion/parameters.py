"""The values of a prompt's parameters: from `--param`, from asking, or from its front matter."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from aia import AiaError, Document, Session, convert, did_you_mean


def refuse_unknown(session: Session, documents: Sequence[Document]) -> None:
    """A misspelt `--param` would otherwise leave the default in place, unnoticed."""
    known = [name for document in documents for name in document.parameters]
    for name in session.settings["parameters"]:
        if name in known:
            continue
        code = [
            tag
            for each in documents
            for tag in re.findall(r"<%.*?(?:%>|\Z)|^ */(?:include|skill)", each.body, re.S | re.M)
        ]
        words = set(re.findall(r"\w+", " ".join(code)))
        near = did_you_mean(name, known)
        other_files = words & {"include", "skill"} or _has_role(session)
        if name not in words and (near or not other_files):
            listed = f" There are: {', '.join(dict.fromkeys(known))}." if known else " The prompt takes none."
            raise AiaError(f"Unknown parameter '{name}'.{near or listed}")


def _has_role(session: Session) -> bool:
    roles_of = session.service("crew.roles")
    return bool(roles_of) and any(roles_of(session, member) for member in session.crew)


async def gather(session: Session, documents: Sequence[Document], given: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, with an answer for each required parameter that was not."""
    values = {**session.settings["parameters"], **given}
    missing = {
        name: document.path.name
        for document in documents
        for name, default in document.parameters.items()
        if default is None and name not in values
    }
    for name in missing:
        answer: str | None = ""
        while answer == "":
            answer = await session.screen.ask(f"Value for {name}: ")
        if answer is None:
            left = [name for name in missing if name not in values]
            files = ", ".join(dict.fromkeys(missing[name] for name in left))
            flags = " ".join(f"--param {name}=VALUE" for name in left)
            raise AiaError(f"Missing parameters for {files}: {', '.join(left)}. Add {flags}")
        values[name] = answer
    for document in documents:
        variables(document, values)  # A value of the wrong type is refused before any step runs.
    return values


def variables(document: Document, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values over the defaults. A text takes its default's type, so that `strict=false` is false."""
    defaults = document.parameters
    return defaults | {name: _typed(name, value, type(defaults.get(name))) for name, value in values.items()}


def _typed(name: str, value: Any, kind: type) -> Any:
    if not isinstance(value, str) or kind not in (bool, int, float, list, dict):
        return value
    try:
        return convert(value, float if kind is int and "." in value else kind)
    except ValueError as error:
        raise AiaError(f"Bad value '{value}' for the parameter {name}: {error}.") from None
