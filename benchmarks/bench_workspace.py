"""The workspace in a repository of 10,000 files."""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from support.projects import plain_git, project

from . import GPT, Bench, Program, Received, Reply

PATTERN = r"def handler_\d+_7777\b"

# AIA shows a call's time only to a tenth of a second.
STOPWATCH = """
from pathlib import Path

from aia import Listener, ToolEnded, hookimpl

@hookimpl
def aia_listeners():
    return [Listener(ToolEnded, lambda _, event: Path.home().joinpath("took").write_text(str(event.seconds)))]
"""


def repository(bench: Bench, files: int) -> Path:
    folder = bench.folder()
    project(folder)
    for number in range(files):
        path = folder / f"src/part{number // 100}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "".join(f"def handler_{n}_{number}(request):\n    return {n}\n\n\n" for n in range(50))
        )
    plain_git("init", cwd=folder)
    plain_git("add", "--intent-to-add", ".", cwd=folder)  # it tracks them, and writes no second copy
    return folder


def working_in(folder: Path, program: Program) -> Program:
    """Its HOME stays where it was, since a home folder is refused as a workspace."""
    program.home = folder
    return program


def calling(tool: str, delay: float = 0, **arguments: str) -> Callable[[Received], Reply]:
    def reply(request: Received) -> Reply:
        if request.turns[-1][0] == "tool":
            return Reply(request.prompt, delay=delay)
        return Reply(tool_calls=[(tool, arguments)], delay=delay)

    return reply


def bench_large_repository(bench: Bench) -> None:
    folder = repository(bench, 10_000)
    searcher = bench.aia(bench.serve(calling("search", pattern=PATTERN)))
    searcher.write(".config/aia/plugins/stopwatch.py", STOPWATCH)
    took = searcher.home / "took"
    working_in(folder, searcher)

    def search() -> float:
        searcher.run("-w", "-m", GPT, "find the handler", expect="module7777.py")
        return float(took.read_text())

    def git_grep() -> float:
        started = time.perf_counter()
        subprocess.run(["git", "grep", "-nP", PATTERN], cwd=folder, capture_output=True, check=True)
        return time.perf_counter() - started

    ours, theirs = bench.medians(search, git_grep)
    bench.ratio("search, 10,000 files", ours, theirs, of="git grep", goal=2)

    aia = working_in(folder, bench.aia())
    one_shot = partial(aia.run, "-m", GPT, "say hello", expect="OK")
    with_flag, without = bench.medians(partial(one_shot, "-w"), one_shot, rounds=11)
    bench.ratio("A one-shot run with -w, 10,000 files", with_flag.wall, without.wall, of="no -w", goal=1.2)
