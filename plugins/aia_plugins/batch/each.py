"""--each: one prompt or message over every row of a sheet, or every file of a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from aia import AiaError, Material, Session

from .replies import Replies
from .results import Results, ResultsFile, own_files
from .rows import IMAGES, Rows, files_in, is_sheet
from .runner import Order, Runner, Workload, dollars
from .sheets import STANDARD_INPUT, Record, Row, Sheet, cell_text
from .task import Task

_IMAGE_AS_CHARACTERS = 6000  # for the estimate, since an image is not billed by its bytes


async def run(session: Session, source: str, arguments: Sequence[str], piped: Material) -> int:
    """Returns the exit status."""
    task = Task(session, {})
    await task.prepare(arguments, Material() if source in STANDARD_INPUT else piped)
    if task.is_empty:
        raise AiaError('--each needs a prompt or a message, as in: aia "Classify this." --each rows.csv')
    for name in filter(os.path.isfile, arguments):
        if Path(name).suffix == Path(source).suffix:  # as when the shell has expanded *.csv
            session.notice(f"{name} goes whole with every row. Only the rows of {source} are run.")
    with closing(Rows()) as rows:
        batch = Batch(session, task, rows, source)
        await batch.read(piped.text)
        return await batch.run()


class Batch:
    """One run of `--each`."""

    def __init__(self, session: Session, task: Task, rows: Rows, source: str) -> None:
        self._session = session
        self._task = task
        self._rows = rows
        self._source = source
        self._of_files = not is_sheet(session, source)
        self._output: Path | None = session.settings["each.output"]
        if str(self._output) in ("-", "/dev/stdout"):
            self._output = None

    async def read(self, piped: str) -> None:
        """Takes in every row, so that a bad one stops the run before any request."""
        own = own_files(self._output) if self._output else set()
        if os.path.realpath(self._source) in own:
            raise AiaError(f"{self._source} cannot be both the rows and the output file.")
        if self._of_files:
            for name in await files_in(self._session, self._source, own):
                self._task.check(Record(name, {"file": name}))
                self._rows.add_file(name)
        else:
            sheet = Sheet(self._session, self._source, piped, self._session.settings["each.sheet"])
            for record in sheet.records(self._task.variables):
                self._task.check(record)
                self._rows.add(record.row)
        if not self._rows.count:
            raise AiaError(f"{self._source} has no rows. A sheet needs a header, and a row below it.")

    async def run(self) -> int:
        with self._results() as results:
            results.begin()
            total = min(self._rows.count, self._session.settings["each.limit"] or self._rows.count)
            waiting = 0
            characters = 0
            for _, row in self._missing(results, total):
                waiting += 1
                characters += self._task.characters + self._characters(row)
            runner = Runner(self._session, total, total - waiting)
            if runner.done:
                self._session.notice(f"{self._output} has {runner.done:,} of {total:,} rows already.")
            runner.estimate([Workload(self._task.models, waiting, characters)])
            jobs = self._missing(results, total)
            try:
                await runner.run("Rows", jobs, lambda job: self._do(runner, results, *job))
            finally:
                self._sum_up(runner)
        return 1 if runner.failed else 0

    def _results(self) -> Results:
        if self._output is None:
            return Results(self._session)
        fingerprint = {**self._task.fingerprint, "the rows": self._rows.digest}
        return ResultsFile(self._session, self._output, fingerprint, self._rows.columns)

    def _missing(self, results: Results, total: int) -> Iterator[tuple[int, Row]]:
        return ((index, row) for index, row in islice(self._rows, total) if index not in results.journal)

    def _characters(self, row: Row) -> int:
        if not self._of_files:
            return len(as_text(self._task.values(row) or row))
        return _IMAGE_AS_CHARACTERS if row["file"].lower().endswith(IMAGES) else os.path.getsize(row["file"])

    async def _do(self, runner: Runner, results: Results, index: int, row: Row) -> bool:
        values = self._task.values(row)

        def data(conversation: Session) -> Material:
            if self._of_files:
                return conversation.inputs.material(Path(row["file"]))
            return Material("" if values else as_text(row))

        place = row["file"] if self._of_files else f"Row {index}"
        replies = Replies(results.journal, index)
        result = await runner.ask(Order(place, self._task, values, data), replies)
        schema = result.turn.schema if result.turn else None
        results.add({"index": index, "input": row, **result.fields}, schema)
        replies.close()
        return not result.error

    def _sum_up(self, runner: Runner) -> None:
        parts = [f"Rows done: {runner.done - runner.failed:,} of {runner.total:,}"]
        if runner.failed:
            parts.append(f"{runner.failed:,} failed")
        if runner.dollars:
            parts.append(dollars(runner.dollars))
        text = ", ".join(parts) + "."
        if self._output and (runner.failed or runner.done < runner.total):
            text += " The same command again does the rest."
        self._session.notice(text)


def as_text(row: Row) -> str:
    """A line for each column: its name, and its value."""
    return "\n".join(f"{name}: {cell_text(value)}" for name, value in row.items())
