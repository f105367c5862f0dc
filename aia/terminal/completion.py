"""Tab completion of directives, their arguments, robots' names and paths."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

if TYPE_CHECKING:
    from aia.engine.session import Session


class ChatCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before, word = document.text_before_cursor, document.get_word_before_cursor(WORD=True)
        directives = self._session.directives
        directive = directives.get(before.split()[0][1:].lower()) if before.startswith("/") else None
        if before == word and word.startswith("/") and os.sep not in word[1:]:
            yield from _matching(word, ((f"/{name}", d.help) for name, d in sorted(directives.items())))
        elif word.startswith("@"):
            yield from _matching(word, ((f"@{m.name.lower()}", m.model) for m in self._session.crew))
        elif directive and directive.complete:
            try:
                words = list(directive.complete(self._session))
            except Exception:  # a plugin's fault must not take the input line down
                words = []
            yield from _matching(word.rpartition(",")[2], ((each, "") for each in words))
        elif word or (directive and "FILE" in directive.usage):
            paths = PathCompleter(expanduser=True).get_completions(Document(word), complete_event)
            for path in paths:
                slash = "/" if path.display_text.endswith("/") else ""
                yield Completion(path.text + slash, display=path.display)


def _matching(word: str, choices: Iterable[tuple[str, str]]) -> Iterator[Completion]:
    for text, meaning in choices:
        if text.lower().startswith(word.lower()):
            yield Completion(text, -len(word), display_meta=meaning)
