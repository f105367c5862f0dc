"""The first message, from the command line's words, its files and piped input."""

from __future__ import annotations

import asyncio
import os
import stat
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from aia.concurrency import in_thread
from aia.errors import AiaError, did_you_mean
from aia.inputs import as_material, joined
from aia.messages import Material
from aia.services import Prompts
from aia.session import Session
from aia.text import decode, shorten


class Opening(NamedTuple):
    prompts: Prompts | None
    """Set if a prompt file leads the message."""
    prompt_id: str | None
    written: str
    material: Material

    @property
    def empty(self) -> bool:
        return not (self.prompts or self.material.text or self.material.attachments)

    async def send(self, session: Session) -> None:
        async with session.working():
            if self.prompts:
                await self.prompts.run(session, self.prompt_id, self.material)
            else:
                await session.check_crew()
                await session.send(self.material.text, self.material.attachments, written=self.written)


async def read_opening(session: Session, arguments: Sequence[str], *, piped: bool) -> Opening:
    prompts, prompt_id = session.service(Prompts), None
    if prompts and arguments and prompts.claims(session, arguments[0]):
        prompt_id, *arguments = arguments
    uses_prompt = prompts is not None and (prompt_id is not None or prompts.claims(session, None))
    words, files = [], []
    for position, argument in enumerate(arguments):
        if os.path.exists(argument):
            files.append(session.inputs.material(Path(argument)))
        elif _is_message(argument):
            words.append(decode(os.fsencode(argument), "The message"))
        elif position == 0 and prompt_id is None:
            near = did_you_mean(argument, prompts.ids(session)) if prompts else ""
            hint = near or " A message needs a space in it, and quotes around it."
            raise AiaError(f"There is no prompt or file named '{shorten(argument)}'.{hint}")
        elif argument != "-":
            raise AiaError(f"There is no file named '{shorten(argument)}'.")
    written = "\n\n".join(filter(str.strip, words))
    from_pipe = as_material(await read_standard_input(session), "Standard input") if piped else Material()
    material = joined([Material(written), from_pipe, *files])
    return Opening(prompts if uses_prompt else None, prompt_id, written, material)


def _is_message(argument: str) -> bool:
    """It has a space, or is in a script that is written without them, or could not be a file's name."""
    unspaced_script = any("\u0e00" <= c <= "\u0eff" or "\u3000" <= c <= "\u9fff" for c in argument[:50])
    return any(map(str.isspace, argument)) or unspaced_script or len(os.fsencode(argument)) > 255


async def read_standard_input(session: Session) -> bytes:
    if sys.stdin is None or (stat.S_ISCHR(os.fstat(0).st_mode) and not sys.stdin.isatty()):
        return b""
    chunks: list[bytes] = []

    def read() -> None:
        size = 0
        while chunk := os.read(0, 1 << 20):
            size += len(chunk)
            session.inputs.check_size(size, "Standard input")
            chunks.append(chunk)

    def explain() -> None:
        if not chunks:
            session.notice("Waiting for standard input. If there is none to send, add </dev/null.")

    reminder = asyncio.get_running_loop().call_later(1, explain)
    try:
        await in_thread(read)
    finally:
        reminder.cancel()
    return b"".join(chunks)
