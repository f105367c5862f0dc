"""Tab completion of directives, their arguments, robots' names, paths, and what plugins offer."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from aia.base.errors import describe
from aia.spec.extensions import Directive
from aia.spec.services import Completions

if TYPE_CHECKING:
    from aia.engine.session import Session

_WORD_BREAK = re.compile(r"(?<!\\)\s")


class ChatCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        session = self._session
        before = document.text_before_cursor
        word = _WORD_BREAK.split(before)[-1]
        for source in session.services(Completions):
            yield from _matching(word, self._offered(partial(source.words, session, before)))
        directives = session.directives
        directive = directives.get(before.split()[0][1:].lower()) if before.startswith("/") else None
        if before == word and word.startswith("/") and os.sep not in word[1:]:
            yield from _matching(word, ((f"/{name}", d.help) for name, d in sorted(directives.items())))
        elif word.startswith("@"):
            yield from _matching(word, ((f"@{m.name.lower()}", m.model) for m in session.crew))
            for path in _paths(word[1:].replace("\\ ", " "), complete_event):
                yield Completion(path.text.replace(" ", "\\ "), display=path.display)
        elif directive and (sources := self._argument_sources(directive, word)):
            for words in sources:
                yield from _matching(word.rpartition(",")[2], self._offered(partial(words, session)))
        elif word or (directive and "FILE" in directive.usage):
            yield from _paths(word, complete_event)

    def _argument_sources(self, directive: Directive, word: str) -> list[Callable[[Session], Iterable[str]]]:
        sources = [directive.complete]
        if word and ("MODEL" in directive.usage or "--models" in directive.usage):
            sources.append(self._session.settings.declared["models"].complete)
        return [source for source in sources if source]

    def _offered(self, words: Callable[[], Iterable[str]]) -> list[tuple[str, str]]:
        try:
            return [(str(word), "") for word in words()]
        except Exception as error:  # a plugin's fault must not take the input line down
            self._session.warn_once(f"A plugin's completion failed: {describe(error)}", error)
            return []


def _paths(start: str, complete_event: CompleteEvent) -> Iterator[Completion]:
    for path in PathCompleter(expanduser=True).get_completions(Document(start), complete_event):
        slash = "/" if path.display_text.endswith("/") else ""
        yield Completion(path.text + slash, display=path.display)


def _matching(word: str, choices: Iterable[tuple[str, str]]) -> Iterator[Completion]:
    for text, meaning in choices:
        if text.lower().startswith(word.lower()):
            yield Completion(text, -len(word), display_meta=meaning)
