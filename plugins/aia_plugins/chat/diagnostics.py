"""--verbose and --log-to: what is sent where, and how it goes."""

from __future__ import annotations

import os
import time
from pathlib import Path

from aia import (
    AiaError,
    Listener,
    RequestEnded,
    RequestStarted,
    Session,
    Setting,
    ToolEnded,
    TurnEnded,
    counted,
    hookimpl,
    printable,
)


def _record(session: Session, line: str) -> None:
    if session.settings["flags.verbose"] or session.settings["flags.debug"]:
        session.notice(line)
    if path := session.settings["logger.file"]:
        entry = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} [{os.getpid()}] {' '.join(line.split())}"
        try:
            with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
                log.write(printable(session.secrets.redact(entry)).encode(errors="replace") + b"\n")
        except OSError as error:
            raise AiaError(f"Cannot write the log {path}: {error.strerror}.") from None


def request_started(session: Session, event: RequestStarted) -> None:
    request = event.request
    details = [counted(len(request.messages), "message"), f"{request.characters:,} characters"]
    details.append(counted(len(request.tools), "tool"))
    details += [f"{name} {value}" for name, value in request.sampling.items()]
    asks = f"{request.robot} asks {request.model.name} through {event.provider}"
    _record(session, f"{asks}: {', '.join(details)}")


def request_ended(session: Session, event: RequestEnded) -> None:
    usage = event.usage
    tokens = f"{usage.input} tokens in, {usage.output} out" if usage else "no usage reported"
    _record(session, f"{event.robot}'s request took {event.seconds:.2f}s: {event.error or tokens}")


def tool_ended(session: Session, event: ToolEnded) -> None:
    use = event.use
    outcome = "failed" if event.failed else f"{len(event.result):,} characters"
    _record(session, f"{use.robot}'s call of {use.tool.name} took {event.seconds:.2f}s: {outcome}")


def turn_ended(session: Session, event: TurnEnded) -> None:
    turn = event.turn
    _record(session, f"The {turn.mode or 'normal'} turn took {turn.seconds:.2f}s: {turn.error or 'answered'}")


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "flags.verbose",
            bool,
            False,
            "Show each request and tool call",
            ("-v", "--verbose"),
            "--no-verbose",
            incidental=True,
        ),
        Setting(
            "logger.file",
            Path,
            None,
            "Add those lines to FILE, with no message text",
            ("--log-to",),
            metavar="FILE",
            incidental=True,
        ),
    ]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [
        Listener(RequestStarted, request_started),
        Listener(RequestEnded, request_ended),
        Listener(ToolEnded, tool_ended),
        Listener(TurnEnded, turn_ended),
    ]
