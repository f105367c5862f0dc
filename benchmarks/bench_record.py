"""The cost of the record for /undo: a long job in a large repository, and memory over many commands."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.projects import has_bubblewrap, plain_git

from . import GPT, Bench, Cost, Received, Reply

SECONDS = 1.0  # for each of the model's replies
ROUNDS = 30
APPROVED = ("-w", "--tool-approval", "approve")


def repository(bench: Bench, files: int) -> Path:
    """Each file has about 1 KB."""
    folder = bench.folder()
    for number in range(files):
        part = folder / f"src/part{number // 100}"
        if number % 100 == 0:
            part.mkdir(parents=True)
        (part / f"module{number}.py").write_text(f"def handler():\n    return {number:7}\n" * 30)
    plain_git("init", cwd=folder)
    return folder


def remove_sources(folder: Path) -> None:
    """Some disks make each deletion wait, so one file after another would take minutes."""
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(shutil.rmtree, (folder / "src").iterdir()))


def commanding(command: str, rounds: int, delay: float) -> Callable[[Received], Reply]:
    def reply(request: Received) -> Reply:
        done = sum(role == "tool" for role, *_ in request.turns)
        if done == rounds:
            return Reply("Finished.", delay=delay)
        return Reply(tool_calls=[("run", {"command": command.format(done)})], delay=delay)

    return reply


def job(bench: Bench, folder: Path, command: str, rounds: int, delay: float, *flags: str) -> Cost:
    aia = bench.aia(bench.serve(commanding(command, rounds, delay)), AIA_LIMITS__TOOL_ROUNDS="200")
    aia.home = folder  # its HOME stays where it was, since a home folder is refused as a workspace
    return aia.run(*flags, "-m", GPT, "do the work", expect="Finished.", timeout=600)


def bench_long_job(bench: Bench) -> None:
    """Every round is a command that changes a file. The critical path is the model's time alone."""
    command = "echo '# {}' >> src/part0/module0.py"
    flags = ("--sandbox",) if has_bubblewrap() else APPROVED
    for files, rounds, goal in ((20_000, ROUNDS, 1.1), (200_000, 10, None)):
        folder = repository(bench, files)
        cost = job(bench, folder, command, rounds, SECONDS, *flags)
        remove_sources(folder)
        work = f"{rounds} commands with {flags[0]}, {files:,} files"
        bench.ratio(work, cost.wall, (rounds + 1) * SECONDS, of="the model's time", goal=goal)
        bench.limit(f"{work}: peak memory", cost.memory, goal=None, unit="MB")


def bench_memory(bench: Bench) -> None:
    """Each command replaces 5 MB."""
    folder = repository(bench, 2000)
    command = "head -c 5000000 /dev/urandom > data.bin # {}"
    few, many = (job(bench, folder, command, rounds, 0, *APPROVED).memory for rounds in (10, 100))
    bench.ratio("Peak memory, 100 commands", many, few, of="10 commands", goal=1.05, unit="MB")
