"""Runs a typed command, and shows its output as it comes."""

from __future__ import annotations

import asyncio
from asyncio.subprocess import DEVNULL, PIPE, STDOUT

from aia import Material, Session, overwritten, process_group, shorten, user_shell


class _Output:
    """All that the command has written. Only whole lines are shown, so that no key in one is missed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._data = bytearray()
        self._shown = 0

    @property
    def text(self) -> str:
        return self._data.decode(errors="replace")

    def add(self, chunk: bytes) -> None:
        self._session.inputs.check_size(len(self._data) + len(chunk), "The command's output")
        self._data += chunk
        if b"\n" in chunk:
            self._show_to(self._data.rfind(b"\n") + 1)

    def finish(self) -> None:
        self._show_to(len(self._data))

    def _show_to(self, end: int) -> None:
        if lines := self._data[self._shown : end]:
            self._session.show(overwritten(lines.decode(errors="replace")).removesuffix("\n"))
        self._shown = end


async def run(session: Session, command: str) -> None:
    output = _Output(session)
    try:
        status = await _run_to_the_end(session, command, output)
    except asyncio.CancelledError:  # as with `tail -f`, which ends no other way
        if output.text.strip():
            _keep(session, command, output, "was stopped")
        raise
    _keep(session, command, output, f"ended with status {status}" if status else "")


async def _run_to_the_end(session: Session, command: str, output: _Output) -> int:
    shell = user_shell()
    group = process_group([shell, "-c", command], shell, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
    async with group as process:
        assert process.stdout
        with session.screen.activity(shorten(command, 40)):
            while chunk := await process.stdout.read(1 << 16):
                output.add(chunk)
            return await process.wait()


def _keep(session: Session, command: str, output: _Output, ending: str) -> None:
    output.finish()
    note = f"It {ending}. " if ending else ""
    text = f"I ran `{command}`. {note}Its output:\n{output.text.rstrip() or '(none)'}"
    session.attach(Material(session.secrets.hide_from_model(text)))
    session.notice(f"{note}The output goes with your next message.")
