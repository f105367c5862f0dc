"""Puts results out in their rows' order, and takes up a file where an earlier run stopped.

A result goes to the journal as soon as it comes, and to the output when all before it have. So the
output is always the start of what the journal holds, and a kill can leave nothing that is not whole there.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from aia import AiaError, Session

from .formats import JsonLines, Table
from .journal import Journal

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_DELIMITERS, ".jsonl", ".ndjson")


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.journal")


def own_files(path: Path) -> set[str]:
    """The real paths of all that a run with this output writes."""
    return {os.path.realpath(each) for each in (path, journal_of(path), f"{journal_of(path)}-wal")}


class Results(ExitStack):
    """Results on their way to standard output. Leaving the block puts out those that wait behind a gap."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._next = 0
        self._format: JsonLines | Table = JsonLines()

    def begin(self) -> None:
        self.journal = Journal(None)
        self.callback(self.journal.close)
        self.callback(self._put_out_the_rest)

    def add(self, result: dict[str, Any], schema: Mapping[str, Any] | None) -> None:
        self.journal.put(result["index"], result)
        self._put_out_the_next()

    def _put_out_the_next(self) -> None:
        while result := self.journal.get(self._next):
            self._put_out(result)

    def _put_out_the_rest(self) -> None:
        for result in self.journal.numbered(self._next):
            self._put_out(result)

    def _put_out(self, result: dict[str, Any]) -> None:
        self._next = result["index"] + 1
        self._write(self._format.record(result))

    def _write(self, text: str) -> None:
        self._session.screen.write(text)


class ResultsFile(Results):
    """Results on their way to a file, with a journal beside it."""

    def __init__(self, session: Session, path: Path, fingerprint: dict[str, str], columns: Iterable[str]):
        super().__init__(session)
        self._path = path
        self._fingerprint = fingerprint
        self._columns = columns
        self._delimiter = _DELIMITERS.get(path.suffix.lower())

    def begin(self) -> None:
        path = self._path
        if path.suffix.lower() not in _SUFFIXES:
            raise AiaError(f"Cannot write results to {path}: its name must end in .csv, .tsv or .jsonl.")
        holds_text = path.is_file() and path.stat().st_size > 0
        if holds_text and not journal_of(path).exists():
            raise self._kept("no run of --each left its journal beside it")
        self.journal = Journal(journal_of(path), exclusive=True)
        self.callback(self.journal.close)
        earlier = self.journal.get("fingerprint")
        if not path.exists() or (not holds_text and earlier != self._fingerprint):
            self.journal.clear()
            self.journal.put("fingerprint", self._fingerprint)
        elif earlier != self._fingerprint:
            changed = {name for name, _ in (earlier or {}).items() ^ self._fingerprint.items()}
            raise self._kept(f"this run differs from the one that wrote it, in: {', '.join(sorted(changed))}")
        self._choose_format()
        with self._trouble_named():
            self._file = self.enter_context(path.open("ab", buffering=0))
            self._file.truncate(self._length_to_keep())
        self.journal.forget_failures()
        self.callback(self._put_out_the_rest)
        self._put_out_the_next()

    def add(self, result: dict[str, Any], schema: Mapping[str, Any] | None) -> None:
        if self._delimiter and not result["error"] and "fields" not in self.journal:
            self.journal.put("fields", list((schema or {}).get("properties", ())))
            self._choose_format()
        super().add(result, schema)

    def _choose_format(self) -> None:
        if self._delimiter:
            self._format = Table(self._delimiter, self._columns, self.journal.get("fields") or ())

    def _length_to_keep(self) -> int:
        """The bytes before the first row that is failed or missing. Raises if the file holds others' work."""
        length = 0
        with open(self._path, "rb") as file:
            for result in self.journal.numbered():
                expected = self._encoded(self._format.record(result), with_header=not file.tell())
                found = file.read(len(expected))
                if found != expected:
                    self._refuse_edits(found + file.read(io.DEFAULT_BUFFER_SIZE), expected)
                    return length
                if result["index"] == self._next and not result["error"]:
                    length += len(expected)
                    self._next += 1
            self._refuse_edits(file.read(io.DEFAULT_BUFFER_SIZE), b"")
        return length

    def _refuse_edits(self, rest: bytes, expected: bytes) -> None:
        """The file may end in a record that was cut short, and in nothing else."""
        is_torn_line = rest.startswith(b'{"index"') and b"\n" not in rest
        if not expected.startswith(rest) and not is_torn_line:
            raise self._kept("it has been edited since it was written")

    def _put_out_the_next(self) -> None:
        if not self._delimiter or "fields" in self.journal:  # the first answer tells a table's columns
            super()._put_out_the_next()

    def _write(self, text: str) -> None:
        with self._trouble_named():
            data = self._encoded(text, with_header=not self._file.seek(0, os.SEEK_END))
            while data:
                data = data[self._file.write(data) :]

    def _encoded(self, record: str, *, with_header: bool) -> bytes:
        text = self._format.header() + record if with_header else record
        return text.encode(errors="backslashreplace")

    def _kept(self, cause: str) -> AiaError:
        return AiaError(
            f"{self._path} is left as it is, since {cause}. Name another file, or remove it to start anew."
        )

    @contextmanager
    def _trouble_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._next = 1 << 62  # nothing may follow a record that is cut short
            raise AiaError(f"Cannot write the output file {self._path}: {error.strerror}.") from None
