"""--each: one prompt or message over every row of a sheet, or every file of a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from aia import AiaError, Material, Session

from .changed_rows import ChangedRows
from .fingerprint import digest
from .formats import Form, cell_text
from .other_runs import OtherRuns
from .results import Results, ResultsFile, ResultsWorkbook, own_files
from .rows import IMAGES, KeyedRow, Rows, files_in, is_sheet
from .runner import Order, Runner, Workload, dollars
from .savings import Savings
from .sheets import STANDARD_INPUT, Record, Row, SheetFile
from .steps import Steps
from .task import Task

_IMAGE_AS_CHARACTERS = 6000  # for the estimate, since an image is not billed by its bytes


async def run(session: Session, source: str, arguments: Sequence[str], piped: Material) -> int:
    """Returns the exit status."""
    task = Task(session, {})
    output = _output_of(session)
    own = {os.path.realpath(source), *(own_files(output) if output else ())}
    await task.prepare(arguments, Material() if source in STANDARD_INPUT else piped, own)
    if task.is_empty:
        raise AiaError('--each needs a prompt or a message, as in: aia "Classify this." --each rows.csv')
    for name in filter(os.path.isfile, arguments):
        if Path(name).suffix == Path(source).suffix:  # as when the shell has expanded *.csv
            session.notice(f"{name} goes whole with every row. Only the rows of {source} are run.")

    def what_is_sent(row: Row) -> list[tuple[str, str]]:
        """A file is sent whether or not the prompt names it."""
        sent = row if are_files else task.values(row) or row
        return sorted((name, cell_text(value)) for name, value in sent.items())

    are_files = not is_sheet(session, source)
    with closing(Rows(what_is_sent, are_files=are_files)) as rows:
        batch = Batch(session, task, rows, source)
        await batch.read(piped.text)
        return await batch.run()


def _output_of(session: Session) -> Path | None:
    output: Path | None = session.settings["each.output"]
    return None if str(output) in ("-", "/dev/stdout") else output


class Batch:
    """One run of `--each`."""

    def __init__(self, session: Session, task: Task, rows: Rows, source: str) -> None:
        self._session = session
        self._task = task
        self._rows = rows
        self._source = source
        self._output = _output_of(session)
        self._writes_a_workbook = bool(self._output and self._output.suffix.lower() == ".xlsx")
        self._form = Form()
        self._sheet_name = ""
        self._held_back = 0
        self._savings = Savings(session, task.models[-1])
        self._again = session.settings["each.again"]

    async def read(self, piped: str) -> None:
        """Takes in every row, so that a bad one stops the run before any request."""
        own = own_files(self._output) if self._output else set()
        if os.path.realpath(self._source) in own:
            raise AiaError(f"{self._source} cannot be both the rows and the output file.")
        if self._rows.are_files:
            for name in await files_in(self._session, self._source, own):
                self._task.check(Record(name, {"file": name}))
                self._rows.add({"file": name})
        else:
            sheet = SheetFile(self._session, self._source, piped, "each")
            for record in sheet.records(self._task.variables, "stored" if self._writes_a_workbook else ""):
                self._task.check(record)
                self._rows.add(record.row, record.written)
            self._form = sheet.form
            self._sheet_name = sheet.sheet_name
        if not self._rows.count:
            raise AiaError(f"{self._source} has no rows. A sheet needs a header, and a row below it.")

    async def run(self) -> int:
        with self._results() as results:
            results.begin()
            self._changed_rows = ChangedRows(results.journal, self._rows, run_anyway=self._again)
            are_files = self._rows.are_files
            self._other_runs = OtherRuns(self._session, self._source, results.journal, are_files=are_files)
            results.callback(self._other_runs.close)
            total = min(self._rows.count, self._session.settings["each.limit"] or self._rows.count)
            waiting = 0
            characters = 0
            for row in self._missing(results, total):
                waiting += 1
                characters += self._task.characters + self._characters(row.cells)
            runner = Runner(self._session, total, total - waiting)
            if runner.done:
                self._session.notice(f"{self._output} has {runner.done:,} of {total:,} rows already.")
            runner.estimate([Workload(self._task.models, waiting, characters)])
            jobs = self._missing(results, total)
            try:
                await runner.run("Rows", jobs, lambda job: self._do(runner, results, job))
            finally:
                self._sum_up(runner)
        return 1 if runner.failed else 0

    def _results(self) -> Results:
        if self._output is None:
            return Results(self._session, self._rows)
        kind = ResultsWorkbook if self._writes_a_workbook else ResultsFile
        origin = digest([os.path.relpath(self._source, self._output.parent), self._sheet_name])
        return kind(self._session, self._rows, self._output, self._task.fingerprint, self._form, origin)

    def _missing(self, results: Results, total: int) -> Iterator[KeyedRow]:
        return (row for row in islice(self._rows, total) if row.key not in results.journal)

    def _characters(self, row: Row) -> int:
        if not self._rows.are_files:
            return len(as_text(self._task.values(row) or row))
        return _IMAGE_AS_CHARACTERS if row["file"].lower().endswith(IMAGES) else os.path.getsize(row["file"])

    async def _do(self, runner: Runner, results: Results, job: KeyedRow) -> bool:
        index, key, row = job
        values = self._task.values(row)

        def data(conversation: Session) -> Material:
            if self._rows.are_files:
                return conversation.inputs.material(Path(row["file"]))
            return Material("" if values else as_text(row))

        place = row["file"] if self._rows.are_files else f"Row {index}"
        order = Order(place, self._task, values, data, partial(self._other_runs.follow, row))
        steps = Steps(results.journal, key, "--again")
        if self._again and steps.is_stuck:
            steps = steps.started_over()
        objection = steps.objection or self._changed_rows.objection(key) or self._other_runs.objection(row)
        if objection:
            self._held_back += 1
            results.add(key, runner.refuse(order, objection).fields, None)
            return False
        result = await runner.ask(order, steps)
        results.add(key, result.fields, result.turn)
        steps.close(result.error)
        self._held_back += "--again" in result.error
        if result.turn and not result.error:
            self._savings.add(result.turn)
        return not result.error

    def _sum_up(self, runner: Runner) -> None:
        parts = [f"Rows done: {runner.done - runner.failed:,} of {runner.total:,}"]
        if runner.failed:
            parts.append(f"{runner.failed:,} failed")
        if runner.dollars:
            parts.append(dollars(runner.dollars))
        text = f"{', '.join(parts)}. {self._savings.sentence}".strip()
        if self._output and (runner.failed > self._held_back or runner.done < runner.total):
            text += " The same command again does the rest."
        self._session.notice(text)


def as_text(row: Row) -> str:
    """A line for each column: its name, and its value."""
    return "\n".join(f"{name}: {cell_text(value)}" for name, value in row.items())
