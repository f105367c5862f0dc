"""Runs a prompt's tags in the real Ruby. Text and values travel as JSON, and only tags become code."""

from __future__ import annotations

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from aia import AiaError, Session, parallel

from .scanner import Piece
from .template import Output, Template
from .written import Written, plain


async def render(
    session: Session, pieces: Sequence[Piece], template: Template, env: Mapping[str, str]
) -> Output:
    statements = [_statement(piece, index) for index, piece in enumerate(pieces)]
    template.budget.weigh(template.variables)
    job = {
        "code": "\n".join(statements),
        "texts": [piece.source for piece in pieces],
        "variables": {name: plain(value) for name, value in template.variables.items()},
        "written": {
            name: str(value) for name, value in template.variables.items() if isinstance(value, Written)
        },
        "helpers": [*template.helpers, *template.slots],
        "limit": session.inputs.limit,
    }
    origins = [
        piece._replace(line=piece.line + offset)
        for piece, statement in zip(pieces, statements, strict=True)
        for offset in range(statement.count("\n") + 1)
    ]

    def point_at(line: int) -> None:
        template.tag = next((piece for piece in reversed(origins[:line]) if piece.code), None)

    async def helper(line: int, name: str, *arguments: object) -> object:
        point_at(line)
        if name in template.slots:
            return await template.text(template.slots[name])
        return await template.helpers[name](*arguments)

    result = json.loads(await _run(session, json.dumps(job, default=str), helper, env) or "{}")
    if "parts" in result:
        return [pieces[part] if isinstance(part, int) else part for part in result["parts"]]
    point_at(result.get("line", 0))
    raise AiaError(f"Ruby failed: {result.get('error', 'it exited before the end of the prompt')}")


def _statement(piece: Piece, index: int) -> str:
    match piece.kind:
        case "statement":
            return piece.code
        case "command" | "variable":
            return f"_out << {piece.slot}"
        case "shell_code":
            return f"_out << {index}"
        case "output" if piece.language is not None:
            return f"_out << fence(({piece.code}\n).to_s, {json.dumps(piece.language)})"
        case "output":
            return f"_out << ({piece.code}\n).to_s"
        case "directive":
            return f"_out << {index}; begin"
        case "line_end":
            return f"end; _out << {index}"
    return f"_out << _texts[{index}]"


async def _run(
    session: Session, job: str, helper: Callable[..., Awaitable[object]], env: Mapping[str, str]
) -> str:
    link: asyncio.Future[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = asyncio.Future()

    async def answer_helper_calls() -> str:
        reader, writer = await link
        with closing(writer):
            while line := await reader.readline():
                writer.write(json.dumps(await helper(*json.loads(line)), default=str).encode() + b"\n")
        return ""

    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/helpers"
        server = await asyncio.start_unix_server(
            lambda *ends: link.set_result(ends), socket, limit=session.inputs.limit
        )
        with closing(server):
            command = ["ruby", "-E", "UTF-8", str(Path(__file__).with_name("template.rb")), socket]
            output, _ = await parallel(
                [session.inputs.command(command, input=job, env=env), answer_helper_calls()]
            )
    return output
