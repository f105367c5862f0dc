"""`!COMMAND` at the chat's input line: runs it, and sends its output with the next message."""

from __future__ import annotations

from aia import Line, LineHandler, Service, Session, hookimpl


def _is_command(line: Line) -> bool:
    """The `!` is typed, and so is the rest, but for a pasted part of one line."""
    if not (line.at_keyboard and line.text.startswith("!")):
        return False
    if line.text[1:].lstrip()[:1] in ("", "!", "[", "=", "?"):  # an outcry, an image or an operator
        return False
    return not any(start == 0 or "\n" in line.text[start:end].strip() for start, end in line.pasted)


class Bang:
    async def handle(self, session: Session, line: Line) -> bool:
        if not (_is_command(line) and session.settings["flags.shell"]):
            return False
        from .running import run

        await run(session, line.text[1:].strip())
        return True


@hookimpl
def aia_services() -> list[Service]:
    return [Service(LineHandler, Bang())]
