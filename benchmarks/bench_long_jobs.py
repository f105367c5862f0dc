"""One job of reads, edits and commands, beside pi, Codex and opencode. Each peer does it once."""

import compileall
import json
import statistics
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest

from support.agents import installed, offline

from . import Bench, Skip
from .harness.long_job import Job, Outcome

PEERS = ("pi", "codex", "opencode")
ROOMY = 1_000_000
SMALL = 32_768

# Nothing but a save lies between the two moments of each pair.
STOPWATCH = """
import time
from pathlib import Path

from aia import CallEnded, CallMade, Guard, Listener, RoundEnded, SessionClosing, hookimpl

moments = []

def note(*_):
    moments.append(time.thread_time())

def report(*_):
    seconds = [end - start for start, end in zip(moments[::2], moments[1::2])]
    Path.home().joinpath("report").write_text(str(seconds))

@hookimpl
def aia_guards():
    return [Guard(after_tool=note)]

@hookimpl
def aia_listeners():
    noting = [Listener(event, note) for event in (RoundEnded, CallMade, CallEnded)]
    return [*noting, Listener(SessionClosing, report)]
"""


@cache
def compile_aia() -> None:
    """As installing it would. A job cannot write bytecode, so it would compile AIA at each start."""
    for package in ("aia", "plugins"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def outcome_of(job: Job) -> Outcome:
    compile_aia()
    module = [sys.executable, "-m", "benchmarks.harness.long_job", json.dumps(job)]
    try:
        path = installed(*{job.agent} & {*PEERS})  # type: ignore[no-untyped-call]
        command = offline(module, path)  # type: ignore[no-untyped-call]
    except pytest.skip.Exception as reason:
        raise Skip(str(reason)) from None
    printed = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout
    return Outcome(*json.loads(printed))


def bench_cpu(bench: Bench) -> None:
    job = partial(Job, rounds=300, window=ROOMY, told_window=ROOMY)
    [ours] = bench.medians(lambda: outcome_of(job("aia")).cpu, rounds=3, warm_up=False)
    theirs = {peer: outcome_of(job(peer)).cpu for peer in PEERS}
    for peer, cpu in theirs.items():
        goal = 0.5 if cpu == min(theirs.values()) else None
        bench.ratio("300 rounds, CPU", ours, cpu, of=peer, goal=goal)


def bench_save(bench: Bench) -> None:
    def saves() -> tuple[float, float]:
        """Medians of the 15 rounds from the third on, and of the last 15."""
        seconds = json.loads(outcome_of(Job("aia", 300, ROOMY, ROOMY, STOPWATCH)).report)
        rounds = [reply + result for reply, result in zip(seconds[::2], seconds[1::2], strict=True)]
        return statistics.median(rounds[2:17]), statistics.median(rounds[-15:])

    [(early, late)] = bench.medians(saves, rounds=3, warm_up=False)
    bench.ratio("A round's save at round 300, CPU", late, early, of="round 3", goal=1)


def bench_small_window(bench: Bench) -> None:
    job = partial(Job, rounds=150, window=SMALL, told_window=SMALL)
    ours = outcome_of(job("aia"))
    misled = outcome_of(job("aia", told_window=ROOMY))
    theirs = {peer: outcome_of(job(peer)) for peer in PEERS}
    cheapest = min(PEERS, key=lambda peer: theirs[peer].input)
    for peer, outcome in theirs.items():
        against = f"{peer} with {outcome.summaries} summaries"
        work = f"150 rounds in a 32k window, input, with {ours.summaries} summaries"
        goal = 0.75 if peer == cheapest else None
        bench.ratio(work, ours.input, outcome.input, of=against, goal=goal, unit="MB")
    work = f"The same when told that the window is 1M, with {misled.summaries} summaries"
    bench.ratio(work, misled.input, theirs[cheapest].input, of=cheapest, goal=0.75, unit="MB")
