"""/compete and /audit beside their critical paths, in a repository of 1,000 files."""

import json
import subprocess
import time
from itertools import count

from support.projects import PYTHON

from . import CLAUDE, GPT, Bench, Program, Received, Reply
from .bench_workspace import repository, working_in

SECONDS = 2.0  # for each request
CHECK = f"{PYTHON} -S -B -c 'import time, calc; time.sleep(1); assert calc.add(2, 3) == 5'"
FIX = ("edit", {"path": "calc.py", "old": "a - b", "new": "a + b"})
TEST = ("write", {"path": "test_add.txt", "content": "add(2, 3) is 5\n"})
FINDINGS_A_MODEL = 3
_numbers = count()


def playing(request: Received) -> Reply:
    """Every part in both modes. A robot that can edit does so once, and then answers."""
    brief = next(text for role, text in reversed(request.turns) if role == "user")
    edits = "Make the change" in brief or "prove it" in brief
    if edits and request.turns[-1][0] != "tool":
        return Reply(tool_calls=[FIX, TEST], delay=SECONDS)
    return Reply(json.dumps(data_for(brief)), delay=SECONDS, chunk=2000)


def data_for(brief: str) -> object:
    if "Audit this change" in brief:
        place = {"path": "calc.py", "line": 2, "details": "It subtracts.", "severity": "high"}
        return {"findings": [place | {"title": f"Fault {next(_numbers)}"} for _ in range(FINDINGS_A_MODEL)]}
    if "List the groups" in brief:
        return {"groups": []}
    if "claims a fault" in brief:
        proof = (
            {"command": CHECK, "test_files": ["test_add.txt"], "inline_test": ""}
            if "prove it" in brief
            else {}
        )
        return {"reason": "It does.", "verdict": "confirmed", **proof}
    verdict = {"reason": "It adds.", "weakens_check": False, "does_task": True, "rank": 1}
    return {f"change_{n + 1}": verdict for n in range(brief.count("<diff name="))}


def seconds_of_check(aia: Program) -> float:
    started = time.perf_counter()
    subprocess.run(CHECK, shell=True, cwd=aia.home, capture_output=True)
    return time.perf_counter() - started


def prepared(bench: Bench) -> Program:
    """Only calc.py differs from the last commit."""
    folder = repository(bench, 1000)
    identity = "-c user.name=Bench -c user.email=bench@example.com"
    commit = f"git add -A && git {identity} commit -qm Begin && echo >> calc.py"
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    return working_in(folder, bench.aia(bench.serve(playing)))


def bench_compete(bench: Bench) -> None:
    aia = prepared(bench)

    def compete() -> float:
        with aia.chat("--sandbox", "-m", ",".join([GPT] * 4)) as chat:
            chat.ask(f"/compete {CHECK}", until="Competition enabled")
            chat.idle(1)  # the time that it takes to type a message
            seconds = chat.ask("fix the failing test", until="Apply ")
            if chat.text.count("sound") < 4:
                raise RuntimeError(f"An attempt failed:\n{chat.text[-2000:]}")
        return seconds

    [seconds] = bench.medians(compete, rounds=2, warm_up=False)
    path = 3 * SECONDS + seconds_of_check(aia)
    bench.ratio("/compete, 4 robots and 1,000 files", seconds, path, of="its critical path", goal=1.1)


def bench_audit(bench: Bench) -> None:
    aia = prepared(bench)
    findings = 2 * FINDINGS_A_MODEL

    def audit(*flags: str, until: str) -> float:
        with aia.chat(*flags, "-m", f"{GPT},{CLAUDE}") as chat:
            chat.idle(1)
            seconds = chat.ask("/audit", until="Cost: ")
            if f"{findings} {until}" not in chat.text:
                raise RuntimeError(f"A check failed:\n{chat.text[-2000:]}")
        return seconds

    plain, sandboxed = bench.medians(
        lambda: audit(until="confirmed"),
        lambda: audit("--sandbox", until="reproduced"),
        rounds=2,
        warm_up=False,
    )
    work = f"/audit, 2 models and {findings} findings"
    bench.ratio(work, plain, 3 * SECONDS, of="its critical path", goal=1.1)
    path = 4 * SECONDS + seconds_of_check(aia)
    bench.ratio(f"{work}, each reproduced", sandboxed, path, of="its critical path", goal=1.1)
