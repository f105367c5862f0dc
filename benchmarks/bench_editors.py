"""What it costs an editor to start an agent and get its first word: `aia --acp`, Gemini CLI and opencode."""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from support.agents import installed, offline

from . import GPT, Bench, Skip

PEERS = {"gemini": "gemini --acp", "opencode": "opencode acp"}


def bench_editor_first_word(bench: Bench) -> None:
    """The peers may reach nothing but loopback, so the measuring is done inside a namespace."""
    if not (shutil.which("bwrap") and Path("/proc/self/smaps_rollup").exists()):
        raise Skip("needs bubblewrap and /proc")
    aia = bench.aia()
    aia.run("--acp", stdin="")  # no bytecode can be written in there
    aia.run("-m", GPT, "say hello")
    command = offline([sys.executable, "-m", "benchmarks.harness.first_word"], installed(*PEERS))
    meter = bench.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    )

    def measure(name: str) -> tuple[float, ...]:
        assert meter.stdin and meter.stdout
        print(name, file=meter.stdin)
        return tuple(json.loads(meter.stdout.readline()))

    ours, *theirs = bench.medians(*(partial(measure, name) for name in ("aia", *PEERS)), rounds=3)
    for peer, (cpu, memory) in zip(PEERS.values(), theirs, strict=True):
        bench.ratio("CPU from an editor's start to the first word", ours[0], cpu, of=peer, goal=0.5)
        bench.ratio("Memory at that word", ours[1], memory, of=peer, goal=0.5, unit="MB")
