"""This side of the process that holds a model. `worker.py` describes what passes between them."""

from __future__ import annotations

import asyncio
import itertools
import json
import os
import re
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path
from typing import Any

from aia import Activity, AiaError, Model, ProviderError, Session, http_error

Json = dict[str, Any]


class Engine:
    def __init__(self, model: Model, quantize: bool) -> None:
        self.model = model
        self._quantize = quantize
        self.ready = False
        self.takes_tools = False
        self._process: asyncio.subprocess.Process | None = None
        self._starting = asyncio.Lock()
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Queue[Json]] = {}

    async def start(self, session: Session) -> None:
        async with self._starting:
            if self.ready:
                return
            command = [sys.executable, "-P", "-m", "aia_plugins.models.local.worker", self._source()]
            if self._quantize:
                command.append("--quantize")
            debug = session.settings["flags.debug"]
            # -P keeps the working folder off the import path. In a session of its own it misses Ctrl+C.
            self._process = process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=None if debug else asyncio.subprocess.DEVNULL,
                env={"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ},
                start_new_session=True,
                limit=20_000_000,
            )
            try:
                with session.screen.activity(self.model.id.rpartition("/")[2]) as activity:
                    await self._await_loading(session, process, activity)
            except BaseException:
                await self.aclose()
                raise
            self.ready = True
            session.root.background(self._deliver(process))  # it outlasts the child that started it

    async def ask(self, body: Json) -> AsyncGenerator[Json]:
        id = next(self._ids)
        replies = self._waiting[id] = asyncio.Queue()
        try:
            self._send(id=id, body=body)
            while "chunk" in (reply := await replies.get()):
                yield reply["chunk"]
            if "died" in reply:
                raise ProviderError(reply["died"])
            if "error" in reply:
                error = http_error(self.model.name, None, reply["error"].partition(", perhaps consider")[0])
                error.retry = False  # the same request would fail the same way
                raise error
        finally:
            del self._waiting[id]
            self._send(id=id)

    async def aclose(self) -> None:
        process = self._process
        self._process = None
        self.ready = False
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    def _source(self) -> str:
        """An absolute path, or a name on the hub."""
        name = self.model.id
        folder = Path(name).expanduser()
        if (folder / "config.json").is_file():
            return str(folder.resolve())
        if folder.is_dir() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            raise AiaError(
                f"'{name}' is neither a model's folder, with a config.json, nor a hub id like ORG/NAME."
            )
        return name

    async def _await_loading(
        self, session: Session, process: asyncio.subprocess.Process, activity: Activity
    ) -> None:
        activity.show("loading")
        done = -1
        while not (news := await self._receive(process)).get("ready"):
            if failure := news.get("died") or news.get("error"):
                raise AiaError(f"Cannot load {self.model.name}: {failure}")
            if size := news.get("size"):
                if done < 0:
                    session.notice(f"Downloading {self.model.id} ({size / 1e6:.0f} MB) from Hugging Face...")
                done = min(size, max(done, news["done"]))
                activity.progress(round(done / 1e6), round(size / 1e6), "MB")
            elif warning := news.get("warning"):
                session.warn(f"{self.model.name} {warning}")
            else:
                activity.progress(0, 0, news["doing"])
        self.takes_tools = news["takes_tools"]

    async def _deliver(self, process: asyncio.subprocess.Process) -> None:
        while "died" not in (reply := await self._receive(process)):
            if replies := self._waiting.get(reply["id"]):
                replies.put_nowait(reply)
        self.ready = False  # the next request starts it again
        for replies in self._waiting.values():
            replies.put_nowait(reply)

    async def _receive(self, process: asyncio.subprocess.Process) -> Json:
        assert process.stdout
        if (line := await process.stdout.readline()).endswith(b"\n"):
            return dict(json.loads(line))
        status = await process.wait()
        hint = "It may need more memory; --debug shows its log."
        return {"died": f"The model's process ended with status {status}. {hint}"}

    def _send(self, **order: Any) -> None:
        if self.ready and self._process and self._process.stdin:
            self._process.stdin.write(json.dumps(order).encode() + b"\n")
