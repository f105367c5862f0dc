"""Brings an index in step with its files."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from aia import (
    Activity,
    AiaError,
    Refused,
    Session,
    counted,
    decode,
    document_suffixes,
    is_key_file,
    reader_versions,
    reason_to_leave_out,
    shorten,
    text_of,
)

from . import passages
from .index import Entry, Index
from .passages import Passage
from .places import Place

if TYPE_CHECKING:
    from .embedders import Embedder

T = TypeVar("T")

_COMMIT_SECONDS = 0.5
_CLOCK_TICK_NS = 20_000_000
_VECTORS_AT_ONCE = 16


class Work:
    """A search as its thread sees it: the progress to show, what to tell the user, and whether to stop."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        self.stopped = threading.Event()
        self.notices: list[str] = []
        self.warnings: list[str] = []

    def check(self) -> None:
        if self.stopped.is_set():
            raise AiaError("The search was cancelled.")

    def wait(self) -> None:
        self.check()
        self.activity.show("waiting for another search of the same files")

    def steps(self, index: Index, items: Sequence[T], state: str, stride: int = 1) -> Iterator[Sequence[T]]:
        """The items, `stride` at a time, under a progress bar. What is done is committed as it goes."""
        committed = time.monotonic()
        for done in range(0, len(items), stride):
            if self.stopped.is_set() or time.monotonic() - committed > _COMMIT_SECONDS:
                index.commit()
                committed = time.monotonic()
            self.check()
            self.activity.progress(done, len(items), state)
            yield items[done : done + stride]
        index.commit()


def update_passages(session: Session, place: Place, index: Index, work: Work) -> None:
    """Reads the files that are new or changed, and drops those that are gone."""
    listing = place.listing()
    index.set_note("place", os.path.realpath(place.name))
    index.set_note("start", os.path.realpath(place.folder))
    _erase_new_keys(session, index)
    stamps = _stamps(session, place, listing.files)
    entries = index.entries()
    stale = [name for name, entry in entries.items() if entry.stamp != stamps.get(name) or not entry.stamp]
    for name in stale:
        index.remove(name)
        del entries[name]
    new = [name for name in stamps if name not in entries]
    documents = document_suffixes(session)
    for (name,) in work.steps(index, new, "indexing files"):
        entries[name], found = _read(session, place, name, stamps[name], documents)
        if not work.stopped.is_set():  # or it may have failed only because the session closed
            index.add(name, entries[name], found)
    if stale:
        index.drop_unused_vectors()
        index.commit()
    listing.left_out.update({name: entry.left_out for name, entry in entries.items() if entry.left_out})
    work.warnings += [f"Left out: {entry.error}" for entry in entries.values() if entry.error]
    if listing.notice:
        work.notices.append(f"{place.name}: {listing.notice}")


def update_vectors(session: Session, index: Index, embedder: Embedder, work: Work) -> None:
    for numbers in work.steps(
        index, index.without_vectors(embedder.name), "making vectors", _VECTORS_AT_ONCE
    ):
        texts = [session.secrets.hide_from_model(index.passage(number)[1].text) for number in numbers]
        index.add_vectors(embedder.name, numbers, (row.tobytes() for row in embedder.embed(texts)))


def _erase_new_keys(session: Session, index: Index) -> None:
    """A key may have become known since its file was read. Such a file is read again."""
    secrets = session.secrets
    if index.note("keys") != secrets.checksum:
        if holders := index.files_where(lambda text: secrets.redact(text) != text):
            index.erase(holders)
        index.set_note("keys", secrets.checksum)


def _stamps(session: Session, place: Place, names: list[str]) -> dict[str, str]:
    """A stamp for each file. It is empty for one so fresh that it could change again within the same tick."""
    readers = reader_versions(session)
    documents = tuple(readers)
    limit = session.inputs.limit
    limits = f"{limit} {session.settings['limits.command_seconds']}"  # higher ones give a file another try
    folder = os.path.join(place.folder, "")
    stamps = {}
    for name in names:
        try:
            stat = os.stat(name if name.startswith("/") else folder + name)
        except OSError:
            continue  # it has just gone
        is_fresh = 0 <= time.time_ns() - stat.st_ctime_ns < _CLOCK_TICK_NS
        reading = str(stat.st_size > limit)
        if name.lower().endswith(documents):
            reading = " ".join([limits, *(readers[end] for end in documents if name.lower().endswith(end))])
        stamps[name] = "" if is_fresh else f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {reading}"
    return stamps


def _read(
    session: Session, place: Place, name: str, stamp: str, documents: tuple[str, ...]
) -> tuple[Entry, list[Passage]]:
    path = place.path_of(name)
    if not place.pattern and is_key_file(Path(path)):
        return Entry(stamp, "with keys"), []
    if reason := reason_to_leave_out(path, documents):
        return Entry(stamp, reason), []
    try:
        text = text_of(session, Path(path), path)
    except Refused as error:
        return Entry("", error=str(error)), []  # a guard may think otherwise next time
    except AiaError as error:
        return Entry(stamp, error=session.secrets.redact(str(error)).encode(errors="replace").decode()), []
    without_keys = session.secrets.redact(text)
    if name.lower().endswith(documents) and not _is_as_written(session, path, text):
        return Entry(stamp, error=_scans(path, text)), list(passages.of_document(without_keys))
    return Entry(stamp), list(passages.of_plain_file(without_keys, name))


def _scans(path: str, text: str) -> str:
    """Names the pages that cannot be searched, or is ''."""
    pages = passages.scanned_pages(text)
    if not pages:
        return ""
    numbers = shorten(", ".join(map(str, pages)), 60)
    shown = os.fsencode(path).decode(errors="replace")
    return (
        f"{counted(len(pages), 'scanned or picture page')} of {shown} ({numbers}). OCR would add the words."
    )


def _is_as_written(session: Session, path: str, text: str) -> bool:
    """Whether the readers passed the file on, as they do an HTML template, so that its lines still hold."""
    try:
        return decode(session.inputs.data(Path(path)), path) == text
    except AiaError:
        return False
