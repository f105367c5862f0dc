"""`--schema` and `--extract`: answers in a shape that a script can use."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from aia import (
    AiaError,
    Listener,
    Printer,
    Service,
    Session,
    SessionStarted,
    Setting,
    StepEnded,
    StepStarted,
    Turn,
    TurnEnded,
    TurnStarted,
    hookimpl,
)


class _State:
    def __init__(self) -> None:
        self.step: StepStarted | None = None
        """The pipeline's step that is under way."""
        self.shaped: Turn | None = None


def _state(session: Session) -> _State:
    return session.state("structured", _State)


def _schema(session: Session) -> dict[str, Any] | None:
    if not (path := session.settings["output.schema"]):
        return None
    # Each file is read once, since it may be a pipe.
    schemas: dict[Path, dict[str, Any]] = session.shared("structured.schemas", dict)
    if path not in schemas:
        from .schemas import read

        schemas[path] = read(session, path)
    return schemas[path]


def check(session: Session, event: SessionStarted) -> None:
    if _schema(session) is not None and session.settings["output.extract"]:
        raise AiaError("Use --schema or --extract, not both: --schema already prints bare JSON.")


def follow_pipeline(session: Session, event: StepStarted | StepEnded) -> None:
    if event.plan.kind == "pipeline":
        _state(session).step = event if isinstance(event, StepStarted) else None


def shape(session: Session, event: TurnStarted) -> None:
    schema = _schema(session)
    if schema is None and not session.settings["output.extract"]:
        return
    turn = event.turn
    state = _state(session)
    if state.step and state.step.step is not state.step.plan.steps[-1]:
        turn.shape = lambda text: ""  # Only a pipeline's last step gives the result.
        return
    state.shaped = turn
    turn.schema = turn.schema if schema is None else schema
    turn.shape = lambda text: _result_or_failure(turn)


def _result_or_failure(turn: Turn) -> str:
    """An ended turn with no result has failed. Whoever first asks for its text must find it so."""
    from .results import NoCodeBlock, result

    try:
        return result(turn)
    except AiaError as error:
        if turn.ended:
            if isinstance(error, NoCodeBlock):
                turn.session.notice(error.answer)
            turn.fail(error)
        return ""


class ResultPrinter:
    priority = 0

    def active(self, session: Session) -> bool:
        return bool(session.settings["output.schema"] or session.settings["output.extract"])

    def print(self, turn: Turn) -> None:
        if turn.text:
            turn.session.screen.write(turn.text)


def explain(session: Session, event: TurnEnded) -> None:
    """Says why there is no result, or which of several answers gave it."""
    turn = event.turn
    if turn is not _state(session).shaped:
        return
    from .results import final_answer

    if _result_or_failure(turn) and turn.schema is None and len(turn.outcome) > 1:
        session.notice(f"Of {len(turn.outcome)} answers, the code is from {final_answer(turn).robot}'s.")


@hookimpl
def aia_options() -> list[Setting]:
    schema = "Answer in JSON that fits the JSON Schema in FILE"
    return [
        Setting("output.schema", Path, None, schema, ("--schema",), "--no-schema", "FILE"),
        Setting(
            "output.extract", bool, False, "Print only the first code block", ("--extract",), "--no-extract"
        ),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(SessionStarted, check),
        Listener(StepStarted, follow_pipeline),
        Listener(StepEnded, follow_pipeline),
        Listener(TurnStarted, shape),
        Listener(TurnEnded, explain),
    ]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Printer, ResultPrinter())]
