"""Puts results out in their rows' order, and takes up a file where an earlier run stopped.

A result goes to the journal as soon as it comes, and to the output when all before it have. Each run writes
the output anew from the journal, so rows may be mended, added or moved in between.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from aia import AiaError, Session, Turn, write_whole

from . import first_format
from .fingerprint import Fingerprint, file_digest
from .formats import Form, JsonLines, Table, table_form
from .journal import Journal
from .new_workbook import MOST_ROWS, as_workbook
from .rows import Rows

_TABLES = (".csv", ".tsv", ".xlsx")
_SUFFIXES = (*_TABLES, ".jsonl", ".ndjson")
_ONE_WRITE = 1 << 16


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.journal")


def own_files(path: Path) -> set[str]:
    """The real paths of all that a run with this output writes."""
    return {os.path.realpath(each) for each in (path, journal_of(path), f"{journal_of(path)}-wal")}


class Results(ExitStack):
    """Results on their way to standard output. Leaving the block puts out those that wait behind a gap."""

    def __init__(self, session: Session, rows: Rows) -> None:
        super().__init__()
        self._session = session
        self._rows = rows
        self._next = 0
        self._format: JsonLines | Table = JsonLines()

    def begin(self) -> None:
        self.journal = Journal(self._session, None)
        self.callback(self.journal.close)
        self.callback(self._put_out, past_gaps=True)

    def add(self, key: str, result: Mapping[str, Any], turn: Turn | None) -> None:
        self.journal.put(key, result)
        self._put_out()

    def _results(self, start: int = 0, *, past_gaps: bool = True) -> Iterator[dict[str, Any]]:
        for index, key, row in self._rows.starting_at(start, for_a_table=isinstance(self._format, Table)):
            if result := self.journal.get(key):
                yield {"index": index, "input": row, **result}
            elif not past_gaps:
                return

    def _put_out(self, *, past_gaps: bool = False) -> None:
        text = ""
        for result in self._results(self._next, past_gaps=past_gaps):
            self._next = result["index"] + 1
            text += self._format.record(result)
            if len(text) > _ONE_WRITE:
                self._write(text)
                text = ""
        if text:
            self._write(text)

    def _write(self, text: str) -> None:
        self._session.screen.write(text)


class ResultsFile(Results):
    """Results on their way to a file, with a journal beside it. `origin` tells where the rows are from."""

    def __init__(
        self, session: Session, rows: Rows, path: Path, fingerprint: Fingerprint, form: Form, origin: str
    ) -> None:
        super().__init__(session, rows)
        self._path = path
        self._suffix = path.suffix.lower()
        self._fingerprint = fingerprint
        self._origin = origin
        self._form = table_form(form, self._suffix) if self._suffix in _TABLES else Form()
        self._written = hashlib.sha256()

    def begin(self) -> None:
        if self._suffix not in _SUFFIXES:
            raise AiaError(
                f"Cannot write results to {self._path}: its name must end in .csv, .tsv, .xlsx or .jsonl."
            )
        holds_text = self._path.is_file() and self._path.stat().st_size > 0
        if holds_text and not journal_of(self._path).exists():
            raise self._kept("no run of --each left its journal beside it")
        self.journal = Journal(self._session, journal_of(self._path), exclusive=True)
        self.callback(self.journal.close)
        with self._trouble_named():
            self._take_up(holds_text)
            self._open()
        self.journal.forget_failures()
        self.callback(self._put_out, past_gaps=True)
        self._put_out()

    def add(self, key: str, result: Mapping[str, Any], turn: Turn | None) -> None:
        if self._suffix in _TABLES and turn and not result["error"] and "fields" not in self.journal:
            notes = [name for name, value in turn.data.items() if not isinstance(value, list | dict)]
            self.journal.put("notes", notes)
            self.journal.put("fields", list((turn.schema or {}).get("properties", ())))
            self._choose_format()
        super().add(key, result, turn)

    def _take_up(self, holds_text: bool) -> None:
        """Raises, with the file and its journal as they were, if this run must not go on from them."""
        journal = self.journal
        with journal.at_once():
            if first_format.is_in_use(journal):
                changed = first_format.differences(journal, self._fingerprint, self._rows)
                if (
                    holds_text
                    and not changed
                    and not first_format.is_unedited(journal, self._path, self._rows)
                ):
                    raise self._kept("it has been edited since it was written")
                first_format.convert(journal, self._rows)
                self._note_written(file_digest(self._path))
            else:
                changed = self._fingerprint.differences(journal.get("fingerprint"), journal.get("max_tokens"))
            if changed and holds_text:
                raise self._kept(f"this run differs from the one that wrote it, in: {', '.join(changed)}")
            if changed:
                journal.forget_answers()
            self._choose_format()
            if holds_text and not self._is_unedited():
                raise self._kept("it has been edited since it was written")
            if holds_text and journal.get("origin") not in (None, self._origin) and self._would_lose_rows():
                raise self._kept("it holds the answers to other rows, from another file or sheet")
            journal.put("origin", self._origin)
            journal.put("fingerprint", self._fingerprint.parts)
            journal.put("max_tokens", self._fingerprint.max_tokens)
        if not self._path.exists() and any(not result["error"] for result in self._results()):
            self._session.notice(f"Using the answers in {journal_of(self._path)}. Remove it to ask anew.")

    def _would_lose_rows(self) -> bool:
        return any(key not in self._rows for key in self.journal.answered_rows())

    def _is_unedited(self) -> bool:
        """Whether the file is as a run left it, or only cut short."""
        if file_digest(self._path) in (self.journal.get("written") or ()):
            return True
        with self._path.open("rb") as file:
            for result in self._results():
                expected = self._encoded(self._format.record(result), is_first=not file.tell())
                if not expected.startswith(found := file.read(len(expected))):
                    return False
                if len(found) < len(expected):
                    break
            return not file.read(1)

    def _note_written(self, *digests: str) -> None:
        """Before each write: what the file may hold after a kill."""
        self.journal.put("written", digests)

    def _open(self) -> None:
        self._file = self.enter_context(self._path.open("wb", buffering=0))

    def _choose_format(self) -> None:
        if self._suffix in _TABLES:
            fields, notes = (self.journal.get(name) or () for name in ("fields", "notes"))
            self._format = Table(self._form.delimiter, self._rows.columns, fields, notes)

    def _put_out(self, *, past_gaps: bool = False) -> None:
        if past_gaps or self._suffix not in _TABLES or "fields" in self.journal:
            super()._put_out(past_gaps=past_gaps)  # the first answer tells a table's columns

    def _write(self, text: str) -> None:
        with self._trouble_named():
            data = self._encoded(text, is_first=not self._file.tell())
            before = self._written.hexdigest()
            self._written.update(data)
            self._note_written(before, self._written.hexdigest())
            while data:
                data = data[self._file.write(data) :]

    def _encoded(self, text: str, *, is_first: bool) -> bytes:
        if is_first:
            text = "\ufeff" * self._form.has_mark + self._format.header() + text
        return text.encode(self._form.encoding, errors="backslashreplace")

    def _kept(self, cause: str) -> AiaError:
        way_on = "Name another file, or remove it."
        if "journal" in vars(self) and self.journal.run("SELECT 1 FROM changes").fetchone():
            way_on = "Move it away to go on. Its journal has the record of what its rows changed."
        return AiaError(f"{self._path} is left as it is, since {cause}. {way_on}")

    @contextmanager
    def _trouble_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._next = 1 << 62  # nothing may follow a record that is cut short
            raise AiaError(f"Cannot write the output file {self._path}: {error.strerror}.") from None


class ResultsWorkbook(ResultsFile):
    """A workbook cannot be added to, so it is written whole when the run ends."""

    def begin(self) -> None:
        if self._rows.count > MOST_ROWS:
            raise AiaError(f"A workbook holds {MOST_ROWS:,} rows at most. Write the results to a .csv file.")
        super().begin()

    def _open(self) -> None:
        self._path.touch()

    def _put_out(self, *, past_gaps: bool = False) -> None:
        table = self._format
        if not (past_gaps and isinstance(table, Table)):
            return
        with self._trouble_named():
            data = as_workbook(
                self._session, str(self._path), table.names, lambda: map(table.values, self._results())
            )
            self._note_written(file_digest(self._path), hashlib.sha256(data).hexdigest())
            write_whole(self._path.resolve(), data, self._path.stat().st_mode & 0o777)
