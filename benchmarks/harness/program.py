"""A contender with a scratch home of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from .terminal import PROMPT, Terminal

_METER = Path(__file__).with_name("meter.py")


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system
    memory: float  # peak, in MB


class Program:
    def __init__(self, command: Path, home: Path, env: dict[str, str]) -> None:
        self.command = command
        self.home = home  # also its working directory
        self.output = ""  # of the latest `run`
        # Nothing else is inherited: no real key, and no PYTHONDONTWRITEBYTECODE, so that the warm-up
        # turn leaves every contender with its bytecode compiled.
        self.env = {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join([str(command.parent), os.environ["PATH"]]),
            "TERM": "xterm-256color",
            **env,
        }

    def write(self, name: str, text: str) -> Path:
        """Put a file in the home, such as `.config/aia/plugins/x.py`."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def run(
        self, *args: str | Path, expect: str = "", stdin: str | None = None, timeout: float = 120
    ) -> Cost:
        """Run to the end on pipes. It must succeed and print `expect`, or its time would mean nothing."""
        with subprocess.Popen(
            self._metered(args),
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            cwd=self.home,
            env=self.env,
            start_new_session=True,
        ) as process:
            try:
                self.output, errors = process.communicate(stdin, timeout)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode or expect not in self.output:
            shown = self.output[-1000:] + errors[-2000:]
            raise RuntimeError(
                f"{self.command.name} exited with {process.returncode}, not {expect!r}:\n{shown}"
            )
        return self._cost()

    def run_on_terminal(self, *args: str | Path, expect: str = "") -> Cost:
        """Like `run`, for work that only a terminal causes."""
        with Terminal(self._metered(args), self.home, self.env) as terminal:
            terminal.expect(expect)
            terminal.finish()
        return self._cost()

    def terminal(self, *args: str | Path) -> Terminal:
        """Start it on a terminal. Use the result in a `with` statement."""
        return Terminal([self.command, *args], self.home, self.env)

    def chat(self, *args: str | Path) -> Terminal:
        """Start `aia --chat` and wait until it takes input. Use the result in a `with` statement."""
        terminal = self.terminal("--chat", *args)
        try:
            terminal.expect(PROMPT)
        except BaseException:
            terminal.close()
            raise
        return terminal

    def _metered(self, args: tuple[str | Path, ...]) -> list[str | Path]:
        return [sys.executable, "-IS", _METER, self.home.with_suffix(".cost"), self.command, *args]

    def _cost(self) -> Cost:
        return Cost(*map(float, self.home.with_suffix(".cost").read_text().split()))
