"""One search, from the files on disk to the best passages. The work is done in a thread."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aia import AiaError, Endpoints, Session, Source, cache_dir, in_thread

from . import ranking
from .index import Index, delete, opened
from .places import Place, places
from .rare_matches import with_rare_matches
from .updating import Work, update_passages, update_vectors

if TYPE_CHECKING:
    from .embedders import Embedder

_EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_MOST_NAMED = 20


class Hit(NamedTuple):
    source: Source
    text: str
    score: float
    """From 0 to 1, and only for comparing the passages of one query."""
    context: str
    copies: tuple[Source, ...] = ()
    """The other places that have the same passage, if the search has merged them."""

    @property
    def sources(self) -> list[Source]:
        return [self.source, *self.copies]


async def search(
    session: Session, queries: Sequence[str], limit: int, *, merge_copies: bool = False
) -> list[list[Hit]]:
    """The best passages for each query, once the indexes are in step with their files."""
    searched = places(session)
    async with session.shared("search.one_at_a_time", asyncio.Lock):
        with session.screen.activity("Searching the documents") as activity:
            work = Work(activity)
            try:
                embedder = await _embedder(session, work)
                return await in_thread(
                    _Search(session, searched, embedder, work, merge_copies).run, queries, limit
                )
            finally:
                work.stopped.set()
                _tell(session, work)


class _Search(NamedTuple):
    session: Session
    places: list[Place]
    embedder: Embedder | None
    work: Work
    merge_copies: bool

    def run(self, queries: Sequence[str], limit: int, *, may_rebuild: bool = True) -> list[list[Hit]]:
        try:
            with ExitStack() as stack:
                indexes = [self._current_index(place, stack) for place in self.places]
                self.work.activity.progress(0, 0)
                rankings = self._scores(indexes, queries)
                first = _merged if self.merge_copies else islice
                return [list(first(self._hits(indexes, scores), limit)) for scores in rankings]
        except (OSError, sqlite3.Error) as error:
            if not (may_rebuild and getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED):
                raise AiaError(f"Cannot keep the search index in {cache_dir()}: {error}.") from error
        for place in self.places:
            delete(place.index_folder)
        return self.run(queries, limit, may_rebuild=False)

    def _current_index(self, place: Place, stack: ExitStack) -> Index:
        index = stack.enter_context(opened(place.index_folder, self.work.wait))
        update_passages(self.session, place, index, self.work)
        if not index.size():
            self.work.warnings.append(f"{place.name} holds no text to search.")
        if self.embedder:
            update_vectors(self.session, index, self.embedder, self.work)
        return index

    def _scores(self, indexes: list[Index], queries: Sequence[str]) -> Iterator[ranking.Scores]:
        space = None
        if self.embedder:
            from .vectors import Space

            space = Space(indexes, self.embedder)
        for query in queries:
            if space and space.understands(query):
                keywords = ranking.by_keywords(indexes, query)
                scores = space.scores(self.session.secrets.hide_from_model(query), keywords)
                yield with_rare_matches(scores, keywords, indexes, query)
            else:
                yield ranking.with_feedback(indexes, query)

    def _hits(self, indexes: list[Index], scores: ranking.Scores) -> Iterator[Hit]:
        seen = set()  # one path may lie inside another
        for (position, number), score in ranking.best(scores).items():
            file, passage = indexes[position].passage(number)
            path = self.places[position].path_of(file)
            identity = (os.path.realpath(path), passage)
            if identity not in seen and self._may_read(Path(path)):
                seen.add(identity)
                shown = os.fsencode(path).decode(errors="replace")
                source = Source(path=shown, start=passage.start, end=passage.end, page=passage.page)
                yield Hit(source, passage.text, score, passage.context)

    def _may_read(self, path: Path) -> bool:
        """The guards are asked again, since the index may be older than they are."""
        try:
            self.session.inputs.check_read(path)
        except AiaError as error:
            self.work.warnings.append(f"Left out: {error}")
            return False
        return True


def _merged(hits: Iterator[Hit], limit: int) -> Iterator[Hit]:
    """The first that differ, so that a file's copies do not crowd out the rest."""
    found: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        key = (hit.context, hit.text)
        if first := found.get(key):
            found[key] = first._replace(copies=(*first.copies, hit.source)[:limit])
        elif len(found) < limit:
            found[key] = hit
        else:
            break
    yield from found.values()


async def _embedder(session: Session, work: Work) -> Embedder | None:
    if not session.settings["search.vectors"]:
        return None
    # Left alone, each of numpy's threads spins for a tenth of a second when it is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if name := session.settings["search.embeddings"]:
        return await _server(session, name)
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        if missing == ["onnxruntime"]:  # the extra leaves it out where it has no build
            work.notices.append("Searching by keywords alone, since onnxruntime is not installed.")
        return None
    from .embedders import EmbeddedModel

    model = session.shared("search.model", EmbeddedModel)
    work.activity.show("loading the model")
    await in_thread(model.load)
    if model.failure:
        work.warnings.append(f"Searching by keywords alone, since {model.name} did not load: {model.failure}")
        return None
    return model


async def _server(session: Session, name: str) -> Embedder:
    if not find_spec("numpy"):
        raise AiaError("search.embeddings needs AIA's search extra, which is not installed.")
    from .embedders import Server

    model = session.route(name)
    endpoints = session.service(Endpoints)
    if not (endpoints and endpoints.protocol(session, model) == "openai"):
        raise AiaError(f"search.embeddings names no server that has /embeddings: write PROVIDER/{name}.")
    endpoint = await endpoints.endpoint(session, model)
    return session.shared(
        f"search.server {model.id} {endpoint.url}", lambda: Server(session.root, model, endpoint)
    )


def _tell(session: Session, work: Work) -> None:
    """Each thing once, however many messages and child sessions search the same files."""
    told: set[str] = session.shared("search.told", set)
    warnings = [text for text in dict.fromkeys(work.warnings) if text not in told]
    for text in dict.fromkeys(work.notices):
        if text not in told:
            session.notice(text)
    for text in warnings[:_MOST_NAMED]:
        session.warn(text)
    if more := len(warnings[_MOST_NAMED:]):
        session.warn(f"Left out: {more:,} more that cannot be read.")
    told.update(work.notices, warnings)
