"""Runs a command for its output, within the user's limits. Prompts, key commands and plugins use it."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import Any

from aia import AiaError, CommandRunner, Service, Session, decode, hookimpl, parallel, process_group, shorten


class Commands:
    async def output(self, session: Session, command: str | Sequence[str], **options: Any) -> str:
        argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
        name = f"`{shorten(command if isinstance(command, str) else argv[0], 60)}`"
        pipe = asyncio.subprocess.PIPE
        place = {"env": options["env"], "cwd": options["cwd"]}
        async with process_group(argv, name, stdin=pipe, stdout=pipe, stderr=pipe, **place) as process:
            output, errors = await _finished(session, process, options["input"], name)
        if process.returncode not in options["ok"]:
            cause = shorten(errors[-2000:].decode(errors="replace"), 400)
            raise AiaError(f"{name} failed with status {process.returncode}{': ' + cause if cause else '.'}")
        return decode(output, f"The output of {name}", session.warn_once)


async def _finished(
    session: Session, process: asyncio.subprocess.Process, input: str, name: str
) -> list[bytes]:
    """Its output and its errors."""
    assert process.stdin and process.stdout and process.stderr
    seconds = session.settings["limits.command_seconds"]
    try:
        async with asyncio.timeout(seconds):
            process.stdin.write(input.encode())
            process.stdin.close()
            printed = await parallel(_drain(session, each, name) for each in (process.stdout, process.stderr))
            await process.wait()
    except TimeoutError:
        raise AiaError(
            f"{name} did not end within {seconds:g} s (the setting limits.command_seconds)."
        ) from None
    return printed


async def _drain(session: Session, stream: asyncio.StreamReader, name: str) -> bytes:
    data = bytearray()
    while chunk := await stream.read(1 << 16):
        data += chunk
        session.inputs.check_size(len(data), f"The output of {name}")
    return bytes(data)


@hookimpl
def aia_services() -> list[Service]:
    return [Service(CommandRunner, Commands())]
