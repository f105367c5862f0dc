"""A program on a pseudo-terminal, and the screen that a person would see."""

import os
import time

import pexpect
import pyte

from .command import BIN

PROMPT = "Follow up (cntl-D or 'exit' to end) #=>"


class Terminal:
    def __init__(self, command, *, env=None, rows=40, columns=100):
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"TERM": "xterm", "PATH": path} | (env or {})
        self.child = pexpect.spawn(
            command[0], list(map(os.fspath, command[1:])), env=env, dimensions=(rows, columns)
        )
        self.child.delaybeforesend = None
        self.raw = b""
        self._screen = pyte.HistoryScreen(columns, rows, history=100_000)
        self._stream = pyte.ByteStream(self._screen)
        self._prompts = 0

    @property
    def text(self):
        """The screen and all that has scrolled off it, less the status line."""
        return self._whole.removesuffix(self.status).rstrip()

    @property
    def status(self):
        """The line under the chat's input, if it is there."""
        last = self._whole.rpartition("\n")[2]
        return last if last.startswith("◆ ") else ""

    @property
    def _whole(self):
        columns = range(self._screen.columns)
        gone = ["".join(row[x].data for x in columns) for row in self._screen.history.top]
        return "\n".join(row.rstrip() for row in [*gone, *self._screen.display]).rstrip()

    def send(self, keys):
        self.child.send(keys)

    def resize(self, rows, columns):
        self.child.setwinsize(rows, columns)
        self._screen.resize(rows, columns)

    def paste(self, text):
        data = f"\x1b[200~{text}\x1b[201~".encode()
        while data:
            data = data[os.write(self.child.child_fd, data[:1000]) :]

    def until(self, condition, timeout=40):
        """Reads until the screen holds the text, or satisfies the function. Returns the screen."""
        holds = condition if callable(condition) else lambda text: condition in text
        deadline = time.monotonic() + timeout
        while not holds(self.text):
            alive = self._read()
            assert (alive and time.monotonic() < deadline) or holds(self.text), (
                f"no {condition!r} on:\n{self.text}"
            )
        return self.text

    def ready(self):
        """Waits for the next input line."""
        self._prompts += 1
        return self.until(lambda text: text.count(PROMPT) >= self._prompts)

    def enter(self, line):
        """Types a line at the input line, and returns the screen once the next one is there."""
        if not self._prompts:
            self.ready()
        self.send(line + "\r")
        return self.ready()

    def finish(self):
        """Waits for the program to end, and returns its exit status."""
        deadline = time.monotonic() + 60
        while self._read():
            assert time.monotonic() < deadline, f"still running:\n{self.text}"
        self.child.wait()
        return self.child.exitstatus

    def close(self):
        self.child.close(force=True)

    def _read(self):
        try:
            data = self.child.read_nonblocking(1 << 16, 0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += data
        self._stream.feed(data)
        return True
