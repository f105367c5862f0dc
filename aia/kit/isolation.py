"""Parsing a stranger's file in another process, where a crash, a loop or a bomb costs AIA nothing."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from aia.base.errors import AiaError

if TYPE_CHECKING:
    from aia.engine.session import Session

_WORKERS = 4


def isolated(session: Session, script: Path, function: str, data: bytes, name: str) -> str:
    """The text that a function in a Python file makes of the data, with caps on its memory and time.

    It blocks. Whatever the function raises becomes an `AiaError` that calls the data `name`.
    The file may import those beside it, as `from . import other`. A function with a parameter `limit` is
    told the most characters that its text may have, so that it can give up early.
    """
    seconds = session.settings["limits.command_seconds"]
    job = {"script": str(script), "function": function, "size": len(data), "seconds": seconds}
    workers = session.shared("aia.isolation", _Workers)
    outcome = workers.run({**job, "limit": session.inputs.limit}, data)
    if "error" in outcome:
        raise AiaError(f"Cannot read {name}: {outcome['error'].rstrip('.')}.")
    session.inputs.check_size(len(outcome["text"]), f"The text of {name}")
    return outcome["text"]


class _Workers:
    """Processes that stay for the next file, since a parser's imports take longer than most files do."""

    def __init__(self) -> None:
        self._slots = threading.Semaphore(_WORKERS)
        self._idle: list[subprocess.Popen[bytes]] = []
        self._alive: set[subprocess.Popen[bytes]] = set()

    def run(self, job: dict[str, object], data: bytes) -> dict[str, str]:
        with self._slots:
            worker = self._take()
            assert worker.stdin and worker.stdout
            with suppress(OSError, ValueError):  # it died, or the session closed
                worker.stdin.write(json.dumps(job).encode() + b"\n" + data)
                worker.stdin.flush()
                outcome: dict[str, str] = json.loads(worker.stdout.readline())
                self._idle.append(worker)
                return outcome
            self._end(worker)
        if worker.returncode == -signal.SIGALRM:
            return {"error": f"it takes more than {job['seconds']:g} s (the setting limits.command_seconds)"}
        return {"error": "it is broken, or needs more memory than a document may have"}

    def close(self) -> None:
        for worker in list(self._alive):
            self._end(worker)

    def _take(self) -> subprocess.Popen[bytes]:
        with suppress(IndexError):
            return self._idle.pop()
        worker = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("isolation_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread counts toward the cap on memory
            start_new_session=True,
        )
        self._alive.add(worker)
        return worker

    def _end(self, worker: subprocess.Popen[bytes]) -> None:
        self._alive.discard(worker)
        worker.kill()
        worker.wait()
        for pipe in filter(None, (worker.stdin, worker.stdout)):
            with suppress(OSError):
                pipe.close()
