"""`--schema` and `--extract`: answers in a shape that a script can use."""

from __future__ import annotations

import json
import re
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
    parse_yaml,
    shorten,
)


class _State:
    def __init__(self) -> None:
        self.schemas: dict[Path, dict[str, Any]] = {}
        """Each file is read once, since it may be a pipe."""
        self.groundwork = False
        """Whether a pipeline is short of its last step, which alone gives the result."""
        self.shaped: Turn | None = None


def _state(session: Session) -> _State:
    return session.state("structured", _State)


def first_code_block(text: str) -> str | None:
    """What the first closed fence holds, less the fence's own indentation."""
    opening = re.search(
        r"^([ \t]*+(?:(?:[-*+]|\d++[.)]) ++)?)(`{3,}+(?![^`\n]*+`)|~{3,}+).*\n", text, re.MULTILINE
    )
    if not opening:
        return None
    indent, fence = len(opening[1]), opening[2]
    closer = re.compile(rf"^[ \t]{{0,{indent + 3}}}{fence}{fence[0]}*+[ \t\r]*+$", re.MULTILINE)
    closing = closer.search(text, opening.end())
    return closing and re.sub(rf"(?m)^[ \t]{{0,{indent}}}", "", text[opening.end() : closing.start()])


def _read_schema(session: Session, path: Path) -> dict[str, Any]:
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    text = session.inputs.text(path)
    try:
        schema = parse_yaml(text, str(path)) if path.suffix.lower() in (".yml", ".yaml") else json.loads(text)
        if not isinstance(schema, dict):
            raise SchemaError("it is not an object")
        validator_for(schema).check_schema(schema)
    except json.JSONDecodeError as error:
        raise AiaError(f"{path}, line {error.lineno}: broken JSON: {error.msg}.") from None
    except SchemaError as error:
        raise AiaError(
            f"{path} is no JSON Schema: at {error.json_path}, {shorten(error.message, 200)}."
        ) from None
    return schema


def _schema(session: Session) -> dict[str, Any] | None:
    path, schemas = session.settings["output.schema"], _state(session).schemas
    if path and path not in schemas:
        schemas[path] = _read_schema(session, path)
    return schemas.get(path)


def check(session: Session, event: SessionStarted) -> None:
    if _schema(session) is not None and session.settings["output.extract"]:
        raise AiaError("Use --schema or --extract, not both: --schema already prints bare JSON.")


def follow_pipeline(session: Session, event: StepStarted | StepEnded) -> None:
    if event.plan.kind == "pipeline":
        _state(session).groundwork = isinstance(event, StepStarted) and event.step is not event.plan.steps[-1]


def _results(turn: Turn) -> list[tuple[str, str | None]]:
    """Each whole answer, with its result. The kernel has held it to the schema, if there is one."""
    answers = [answer.text for answer in turn.outcome if not answer.error]
    if turn.schema is not None:
        return [] if turn.error else [(text, text) for text in answers]
    return [(text, first_code_block(text)) for text in answers]


def shape(session: Session, event: TurnStarted) -> None:
    turn, state, schema = event.turn, _state(session), _schema(session)
    if schema is None and not session.settings["output.extract"]:
        return
    if state.groundwork:
        turn.shape = lambda text: ""
    else:
        turn.schema, state.shaped = schema, turn
        turn.shape = lambda text: "\n".join(part.removesuffix("\n") for _, part in _results(turn) if part)


class ResultPrinter:
    priority = 0

    def active(self, session: Session) -> bool:
        return bool(session.settings["output.schema"] or session.settings["output.extract"])

    def print(self, turn: Turn) -> None:
        if turn.text:
            turn.session.screen.write(turn.text)


def name_missing_blocks(session: Session, event: TurnEnded) -> None:
    turn = event.turn
    if turn is not _state(session).shaped:
        return
    for answer, result in _results(turn):
        if result is None:
            session.notice(answer)
            session.report(AiaError("The answer above has no code block to extract."))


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
        Listener(TurnEnded, name_missing_blocks),
    ]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Printer, ResultPrinter())]
