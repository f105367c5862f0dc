"""What rows have changed in runs with another output, or with none. A run's own record is in its journal."""

from __future__ import annotations

import os
import uuid
from pathlib import Path
from typing import Any

from aia import AiaError, CallEnded, Refused, Session, ToolUse, TurnEvent, data_dir

from . import checks_of
from .fingerprint import digest, file_digest
from .formats import cell_text
from .journal import Journal
from .sheets import STANDARD_INPUT, Row


class OtherRuns:
    """Refuses a change by a row that made one in another run. It stores only digests of rows and calls."""

    def __init__(self, session: Session, source: str, journal: Journal, *, are_files: bool) -> None:
        self._session = session
        self._are_files = are_files
        is_a_file = not are_files and source not in STANDARD_INPUT and os.path.isfile(source)
        self._folder = os.path.dirname(os.path.realpath(source)) if is_a_file else os.getcwd()
        self._run = journal.get("run") or uuid.uuid4().hex
        journal.put("run", self._run)
        self._record: Journal | None = None
        self._has_refused = False

    def objection(self, row: Row) -> str:
        """Spares rows the request once one was refused. Until then, this could be a run that only reads."""
        return self._objection([self._row_key(row)]) if self._has_refused else ""

    def follow(self, row: Row, conversation: Session) -> None:
        """Judges each change that the row is about to make, and puts it on record."""
        row_key = self._row_key(row) if self._are_files else ""  # before a tool edits the file
        noted: dict[tuple[str, str], tuple[list[str], str]] = {}

        def check(use: ToolUse) -> None:
            if not use.tool.read_only:
                keys = [row_key or self._row_key(row), *self._call_keys(row, use)]
                noted[use.origin.key, use.id] = (keys, self._admit(keys, use.tool.name))

        def hear(event: TurnEvent) -> None:
            if isinstance(event, CallEnded):
                keys, call = noted.pop((event.origin.key, event.call.id), ([], ""))
                for key in keys if event.seconds is None else ():  # it never started
                    self._opened().run("DELETE FROM steps WHERE key = ? AND instr(value, ?)", key, call)

        checks_of(conversation).append(check)
        conversation.subscribe(hear)

    def close(self) -> None:
        if self._record:
            self._record.close()

    def _admit(self, keys: list[str], tool: str) -> str:
        """Returns the id under which the call is on record."""
        call = uuid.uuid4().hex
        try:
            if objection := self._objection(keys):
                self._has_refused = True
                raise Refused(objection)
            output = str(self._session.settings["each.output"] or "")
            for key in keys if self._session.settings["flags.save"] else ():
                self._opened().add_step(key, {"run": self._run, "call": call, "tool": tool, "output": output})
        except (AiaError, OSError) as error:  # a change that is not on record could be made twice
            raise Refused(str(error)) from None
        return call

    def _objection(self, keys: list[str]) -> str:
        if self._session.settings["each.again"]:
            return ""
        for key in keys:
            changes = self._changes(key)
            if changes and all(change["run"] != self._run for change in changes):
                tool, output = changes[-1]["tool"], changes[-1]["output"]
                run = f"An earlier run, with {f'-o {output}' if output else 'no -o'},"
                return (
                    f"{run} may have changed something for this row with {tool}. --again lets it change more."
                )
        return ""

    def _row_key(self, row: Row) -> str:
        """All of its cells, since another prompt may send others."""
        held = file_digest(row["file"]) if self._are_files else ""
        return digest([self._folder, sorted(map(cell_text, row.values())), held])

    def _call_keys(self, row: Row, use: ToolUse) -> list[str]:
        """A call that names one of the row's cells, such as its order, gives away a row that was edited."""
        cells = {cell_text(cell).strip() for cell in row.values()} - {""}
        if cells.isdisjoint(map(cell_text, use.arguments.values())):
            return []
        return [digest([self._folder, use.tool.name, sorted(use.arguments.items())])]

    def _changes(self, key: str) -> list[Any]:
        return self._opened().steps(key) if self._record or _path().exists() else []

    def _opened(self) -> Journal:
        if not self._record:
            data_dir().mkdir(0o700, parents=True, exist_ok=True)
            self._record = Journal(self._session, _path())
        return self._record


def _path() -> Path:
    return data_dir() / "changed-rows.db"
