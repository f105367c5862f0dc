"""What a benchmark is given: servers, contenders, medians and rows of the table."""

import json
import statistics
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from ssl import SSLContext
from typing import Any, TypeVar

from support.standin import Received, Reply, StandIn

from . import peers
from .program import Cost, Program
from .report import Row, Unit, amount, verdict

# Names that every contender knows. The stand-in answers for them.
GPT = "gpt-4o-mini"
CLAUDE = "claude-sonnet-5"

Figure = TypeVar("Figure", bound=float | tuple[float, ...])


class Bench(ExitStack):
    """Everything that it hands out is cleaned up when the benchmark ends."""

    def __init__(self, rows: list[Row], rounds: int | None) -> None:
        super().__init__()
        self._rows = rows
        self._rounds = rounds
        self._scratch = self.enter_context(tempfile.TemporaryDirectory(prefix="aia-bench-"))

    def folder(self) -> Path:
        """A new empty directory."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def serve(
        self, reply: str | Reply | Callable[[Received], str | Reply] = "OK", tls: SSLContext | None = None
    ) -> StandIn:
        """A model server on loopback, which answers every request so."""
        return self.enter_context(StandIn(default=reply, tls=tls))  # type: ignore[no-untyped-call]

    def aia(self, server: StandIn | None = None, **env: str) -> Program:
        """AIA in a new home, with its OpenAI and Anthropic traffic sent to the server."""
        return Program(peers.aia(), self.folder(), (server or self.serve()).env | env)

    def llm(self, server: StandIn | None = None, *, claude: bool = False, **env: str) -> Program:
        """`llm` in a new home, sent to the server. Its own files go under `llm/` there.

        Its Anthropic plugin slows every start, so it is loaded only when asked for.
        """
        home = self.folder()
        env |= {"LLM_USER_PATH": str(home / "llm"), "LLM_LOAD_PLUGINS": "llm-anthropic" if claude else ""}
        return Program(peers.llm(), home, (server or self.serve()).env | env)

    def aichat(self, server: StandIn) -> Program:
        """`aichat`, with the server as its one model."""
        home = self.folder()
        program = Program(peers.aichat(), home, {"AICHAT_CONFIG_DIR": str(home)})
        client = {"type": "openai", "api_base": f"{server.url}/v1", "api_key": server.env["OPENAI_API_KEY"]}
        program.write("config.yaml", json.dumps({"model": f"openai:{GPT}", "clients": [client]}))
        return program

    def medians(
        self, *contenders: Callable[[], Figure], rounds: int = 7, warm_up: bool = True
    ) -> list[Figure]:
        """Call each in turn, round after round, so that a busy moment hits all alike.

        Each returns a number, a `Cost` or a tuple of numbers. The warm-up round compiles bytecode and
        fills caches, and does not count.
        """
        count = (self._rounds or rounds) + warm_up
        turns = [[contender() for contender in contenders] for _ in range(count)]
        return [_median(figures) for figures in zip(*turns[warm_up:], strict=True)]

    def ratio(
        self, work: str, ours: float, theirs: float, *, of: str, goal: float | None, unit: Unit = "s"
    ) -> None:
        """Report a figure beside another, named by `of`. The goal is the highest ratio that will do."""
        ratio = ours / theirs
        aim = "" if goal is None else f"≤ {goal:g}"
        against = f"{amount(theirs, unit)}, {of}"
        self._rows.append(Row(work, amount(ours, unit), against, f"{ratio:.2f}", aim, verdict(ratio, goal)))

    def limit(self, work: str, figure: float, *, goal: float | None, unit: Unit = "s") -> None:
        """Report a figure whose goal is the highest that it may be."""
        aim = "" if goal is None else f"≤ {amount(goal, unit)}"
        self._rows.append(Row(work, amount(figure, unit), "", "", aim, verdict(figure, goal)))


def _median(figures: tuple[Any, ...]) -> Any:
    if not isinstance(figures[0], tuple):
        return statistics.median(figures)
    medians = tuple(map(statistics.median, zip(*figures, strict=True)))
    return Cost(*medians) if isinstance(figures[0], Cost) else medians
