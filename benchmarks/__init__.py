"""Benchmarks, run with `python -m benchmarks [NAME...]`.

Every function `bench_*` in a file `bench_AREA.py` here is one benchmark. It gets a `Bench`:

    def bench_one_shot(bench: Bench) -> None:
        server = bench.serve("Hello")
        aia, llm = bench.aia(server), bench.llm(server)
        ours, theirs = bench.medians(
            lambda: aia.run("-m", GPT, "say hello", expect="Hello"),
            lambda: llm.run("-m", GPT, "say hello", expect="Hello"),
        )
        bench.ratio("One-shot answer", ours.wall, theirs.wall, of="llm", goal=0.33)
"""

import sys
from pathlib import Path

# The stand-in model server is shared with the tests.
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.standin import Received, Reply, StandIn

from .harness.bench import CLAUDE, GPT, Bench
from .harness.peers import Skip
from .harness.program import Cost, Program
from .harness.terminal import PROMPT, Terminal

__all__ = [
    "CLAUDE",
    "GPT",
    "PROMPT",
    "Bench",
    "Cost",
    "Program",
    "Received",
    "Reply",
    "Skip",
    "StandIn",
    "Terminal",
]
