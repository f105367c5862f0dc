"""Keeps what is typed at the input line from one chat to the next."""

from __future__ import annotations

from pathlib import Path

from aia import AiaError, Event, InputHistory, Line, Listener, Service, Session, Setting, data_dir, hookimpl


class HistoryFile:
    def load(self, session: Session) -> list[Line]:
        from . import file

        path = session.settings["output.history_file"]
        try:
            return file.load(path) if path else []
        except OSError as error:
            session.warn_once(f"Cannot read the history file {path}: {error.strerror}.")
            return []

    def append(self, session: Session, line: Line) -> None:
        from . import file

        path = session.settings["output.history_file"]
        # An entry with a key in it is left out whole, since a redacted one would be of no use.
        if path and session.settings["flags.save"] and session.secrets.redact(line.text) == line.text:
            try:
                file.append(path, line)
            except OSError as error:
                session.warn_once(f"Cannot write the history file {path}: {error.strerror}.")


def erase(session: Session, event: Event) -> None:
    """Takes a deleted chat's messages out. The file does not say which chat its other entries are of."""
    from . import file

    path = session.settings["output.history_file"]
    try:
        if path and file.erase(path, event.data["texts"]):
            session.notice(f"The input history, {path}, keeps what else was typed, such as directives.")
    except OSError as error:
        session.report(AiaError(f"The chat's messages stay in the history file {path}: {error.strerror}."))


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener("chat.deleted", erase)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(InputHistory, HistoryFile())]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "output.history_file",
            Path,
            lambda: data_dir() / "history",
            "Where the last 50 typed entries are kept",
            ("--history-file",),
            "--no-history-file",
            metavar="FILE",
            incidental=True,
        ),
    ]
