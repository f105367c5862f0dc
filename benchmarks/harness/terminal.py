"""A program on a pseudo-terminal, with a stopwatch.

It reads bytes and draws no screen: emulating one would cost more than most of what is measured.
"""

import contextlib
import fcntl
import os
import re
import select
import signal
import subprocess
import termios
import time
from pathlib import Path
from typing import Self

PROMPT = "#=>"
ROWS, COLUMNS = 40, 100

_ESCAPES = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))")
_UNFINISHED_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*)?\Z")
# Programs ask for the cursor's place, the kind of terminal and its colours, and wait to be told.
_ANSWERS = {
    b"\x1b[6n": b"\x1b[10;1R",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\a",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\a",
    b"\x1b[c": b"\x1b[?62c",
}


class Terminal:
    def __init__(self, command: list[str | Path], cwd: Path, env: dict[str, str]) -> None:
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLUMNS))
        self._text = bytearray()  # all output so far, without escape codes
        self._unfinished = b""
        self._seen = 0
        self._started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=cwd,
            env=env,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    @property
    def text(self) -> str:
        return self._text.decode(errors="replace")

    def mark(self) -> None:
        """Restart the stopwatch, and make `expect` pass over what has been printed so far."""
        while self._read(0):
            pass
        self._seen = len(self._text)
        self._started = time.perf_counter()

    def send(self, keys: str) -> None:
        """Press keys, and restart the stopwatch."""
        self.mark()
        os.write(self._master, keys.encode())

    def enter(self, line: str) -> None:
        """Type a line, give the program time to show it, and press Enter. The stopwatch starts at Enter."""
        self.send(line)
        self.idle(0.1)
        self.send("\r")

    def expect(self, text: str, timeout: float = 60) -> float:
        """Wait for text after the last that was expected, and return the stopwatch's seconds."""
        wanted, start = text.encode(), self._seen
        deadline = time.monotonic() + timeout
        while (found := self._text.find(wanted, start)) < 0:
            start = max(len(self._text) - len(wanted), start)
            if not self._read(deadline - time.monotonic()):
                raise RuntimeError(f"{text!r} never came. The output ended with:\n{self.text[-2000:]}")
        self._seen = found + len(wanted)
        return time.perf_counter() - self._started

    def ask(self, line: str, until: str) -> float:
        """Seconds from Enter until the text shows."""
        self.enter(line)
        return self.expect(until)

    def idle(self, seconds: float) -> None:
        """Let time pass, and keep reading so that the program is not blocked."""
        deadline = time.monotonic() + seconds
        while self._read(deadline - time.monotonic()):
            pass

    def finish(self, timeout: float = 120) -> None:
        """Wait for the program to end well."""
        self.idle(timeout)
        if status := self.process.wait(5):
            raise RuntimeError(f"Exit status {status}. The output ended with:\n{self.text[-2000:]}")

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            if self.process.returncode is None:
                os.killpg(self.process.pid, signal.SIGKILL)
        os.close(self._master)
        self.process.wait()

    def _read(self, timeout: float) -> bool:
        """Take what comes within the time. False if nothing did, or the program has gone."""
        if timeout < 0 or not select.select([self._master], [], [], timeout)[0]:
            return False
        try:
            fresh = os.read(self._master, 1 << 16)
        except OSError:  # how Linux reports the end of a pseudo-terminal
            return False
        data = self._unfinished + fresh
        whole = cut.start() if (cut := _UNFINISHED_ESCAPE.search(data)) else len(data)
        data, self._unfinished = data[:whole], data[whole:]
        for question, answer in _ANSWERS.items():
            if question in data:
                os.write(self._master, answer * data.count(question))
        self._text += _ESCAPES.sub(b"", data)
        return bool(fresh)
