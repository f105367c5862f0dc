"""--json: one object a turn, for programs."""

from __future__ import annotations

import json

from aia import Printer, Service, Session, Setting, Turn, hookimpl, turn_json


class JsonPrinter:
    priority = 1  # its `answer` holds what another printer would print

    def active(self, session: Session) -> bool:
        return bool(session.settings["output.json"])

    def print(self, turn: Turn) -> None:
        turn.session.screen.write(json.dumps(turn_json(turn)))


@hookimpl
def aia_options() -> list[Setting]:
    help = "Print one JSON object a turn"
    return [Setting("output.json", bool, False, help, ("--json",), "--no-json", inherited=False)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Printer, JsonPrinter())]
