"""The settings in a prompt's front matter."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from aia import AiaError, Document, Session, did_you_mean

_SETTINGS = {
    "shell": "flags.shell",
    "erb": "erb",
    "model": "models",
    "models": "models",
    "temperature": "llm.temperature",
    "top_p": "llm.top_p",
    "max_tokens": "llm.max_tokens",
}
_STRUCTURE = ("parameters", "next", "pipeline", "config")
_ABOUT = ("name", "title", "description", "author", "version", "tags", "category")


@contextmanager
def applied(session: Session, document: Document) -> Iterator[None]:
    """Applies the prompt's settings for the block."""
    config = document.meta.get("config") or {}
    if not isinstance(config, dict):
        raise AiaError(f"{document.path}: `config` takes indented lines of the form `key: value`.")
    tree = {str(key): value for key, value in config.items()}
    known = (*_SETTINGS, *_STRUCTURE, *_ABOUT)
    for key, value in document.meta.items():
        if key not in known:
            hint = did_you_mean(key, known) or " Settings go under `config`."
            session.warn_once(f"{document.path}: Unknown front matter key '{key}'.{hint}")
        elif key in _SETTINGS:
            tree[_SETTINGS[key]] = value
    with ExitStack() as stack:
        try:
            warnings = stack.enter_context(session.settings.front_matter(tree, document.path.parent))
        except AiaError as error:
            raise AiaError(f"{document.path}: {error}") from error
        for warning in warnings:
            session.warn_once(f"{document.path}: {warning}")
        yield
