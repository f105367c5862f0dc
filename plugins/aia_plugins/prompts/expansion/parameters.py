"""The values of a prompt's parameters: from `--param`, from asking, or from its front matter."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from aia import AiaError, Document, Roles, Session, convert, did_you_mean, shorten

from .written import as_written, plain


def refuse_unknown(session: Session, documents: Sequence[Document]) -> None:
    """Raises for a misspelt `--param`, which would otherwise leave the default in place."""
    known = [name for document in documents for name in document.parameters]
    for name in session.settings["parameters"]:
        if name in known:
            continue
        code = [
            tag
            for each in documents
            for tag in re.findall(
                r"<%.*?(?:%>|\Z)|^ */(?:include|skill|next|pipeline)", each.body, re.S | re.M
            )
        ]
        words = set(re.findall(r"\w+", " ".join(code)))
        near = did_you_mean(name, known)
        other_files = words & {"include", "skill", "next", "pipeline"} or _has_role(session)
        if name not in words and (near or not other_files):
            listed = f" There are: {', '.join(dict.fromkeys(known))}." if known else " The prompt takes none."
            raise AiaError(f"Unknown parameter '{name}'.{near or listed}")


def _has_role(session: Session) -> bool:
    library = session.service(Roles)
    return library is not None and any(library.roles(session, member) for member in session.crew)


async def gather(session: Session, documents: Sequence[Document], given: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, with an answer for each required parameter that was not."""
    values = {**session.root.settings["parameters"], **session.settings["parameters"], **given}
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
    defaults = _defaults(document)
    return defaults | {name: _typed(name, value, defaults.get(name)) for name, value in values.items()}


def _defaults(document: Document) -> dict[str, Any]:
    defaults = document.parameters
    if not document.front_matter or all(isinstance(each, str | None) for each in defaults.values()):
        return defaults
    spelled: dict[str, Any] = _spelled(defaults, _as_texts(document.front_matter).get("parameters"), {})
    return spelled


@lru_cache(64)
def _as_texts(front_matter: str) -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    return yaml.load(front_matter, Loader)


def _spelled(value: Any, text: Any, seen: dict[int, Any]) -> Any:
    """A YAML value, with each of its scalars printing as in `text`. `seen` has what aliases may repeat."""
    if isinstance(text, str) and value is not None:
        return as_written(value, text)
    if id(value) not in seen:
        seen[id(value)] = value
        if isinstance(value, dict) and isinstance(text, dict):
            seen[id(value)] = {key: _spelled(each, text.get(key), seen) for key, each in value.items()}
        elif isinstance(value, list) and isinstance(text, list):
            seen[id(value)] = [_spelled(*pair, seen) for pair in zip(value, text, strict=True)]
    return seen[id(value)]


def _typed(name: str, value: Any, default: Any) -> Any:
    kind = type(plain(default))
    if not isinstance(value, str) or kind not in (bool, int, float, list, dict):
        return value
    try:
        return as_written(convert(value, float if kind is int and "." in value else kind), value)
    except (ValueError, AiaError) as error:
        raise AiaError(
            f"Bad value '{shorten(value)}' for the parameter {name}: {str(error).rstrip('.')}. "
            "To take any text, put its default in quotes."
        ) from None
