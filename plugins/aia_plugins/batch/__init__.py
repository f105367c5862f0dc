"""--each and --eval: one prompt over many rows, and arms measured on questions with known answers."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from aia import Action, Guard, Material, Session, Setting, ToolUse, hookimpl


async def run_each(session: Session, source: str, arguments: tuple[str, ...], piped: Material) -> int:
    from .each import run

    return await run(session, source, arguments, piped)


async def run_eval(session: Session, source: str, arguments: tuple[str, ...], piped: Material) -> int:
    from .evaluation import run

    return await run(session, source, arguments, piped)


def _option(key: str, kind: type, default: object, help: str, metavar: str = "") -> Setting:
    """A flag of one action's own, named after the end of its key."""
    flag = "--" + key.rpartition(".")[2]
    return Setting(key, kind, default, help, (flag,), metavar=metavar, for_this_run=True)


def _count(key: str, default: int | None, help: str) -> Setting:
    return _option(key, int, default, help, "N")._replace(minimum=1)


def _sheet_options(action: str) -> tuple[Setting, Setting]:
    header = _count(f"{action}.header", None, "The header is row N, or with 0 there is none")
    return (
        _option(f"{action}.sheet", str, None, "The sheet to read, if a workbook has several", "NAME"),
        header._replace(minimum=0),
    )


def _output(key: str, help: str) -> Setting:
    return _option(key, Path, None, help, "FILE")._replace(flags=("-o", "--output"), in_working_folder=True)


def checks_of(conversation: Session) -> list[Callable[[ToolUse], None]]:
    """Those that each call of a row must pass."""
    return conversation.state("batch.checks", list)


def refuse_repeats(session: Session, use: ToolUse) -> None:
    """A row may not make an earlier run's changes again."""
    for check in checks_of(session):
        check(use)


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_tool=refuse_repeats)]


@hookimpl
def aia_options() -> list[Action]:
    arm = _option("eval.arm", list, [], "One way to answer, as flags; give it once for each", "FLAGS")
    return [
        Action(
            ("--each",),
            "Run once for each row of a sheet or JSONL file, or each file of a folder or glob",
            run_each,
            "ROWS",
            arguments="MESSAGE | PROMPT_ID",
            takes_input=True,
            options=(
                _output(
                    "each.output", "Write to a .csv, .xlsx or .jsonl file; the same command again resumes"
                ),
                *_sheet_options("each"),
                _option(
                    "each.again", bool, False, "Run rows that are held back for having changed something"
                ),
                _count("each.limit", None, "Only the first N rows"),
            ),
        ),
        Action(
            ("--eval",),
            "Measure models, modes or any flags on questions with known answers",
            run_eval,
            "FILE",
            arguments="[MESSAGE | PROMPT_ID]",
            takes_input=True,
            options=(
                arm._replace(whole_values=True),
                _option("eval.score", str, None, "exact, number, choice, judge:MODEL or command:CMD", "HOW"),
                *_sheet_options("eval"),
                _count("eval.limit", None, "Only the first N questions"),
                _count("eval.repeat", 1, "Ask each question N times, and average"),
                _option("eval.differences", bool, False, "List the questions on which the arms differ"),
                _option("eval.recommend", bool, False, "Find the cheapest cascade as good as the best model"),
                _option("eval.fresh", bool, False, "Ask again, in place of the answers that are kept"),
                _option("eval.json", bool, False, "Print a JSON line for each arm"),
                _output("eval.output", "Also write the report to FILE"),
            ),
        ),
    ]
