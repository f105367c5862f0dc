"""Each mode beside its critical path: the requests that must wait for one another."""

from functools import partial
from itertools import count

from support.crews import play

from . import CLAUDE, GPT, PROMPT, Bench, Program, Received, Reply

SECONDS = 1.0  # for each request
CREW = ("-m", f"{GPT},{CLAUDE}")
UNASKED = ("-m", GPT, "--tool-approval", "approve")  # for the check of a build
MODES = {
    # work: options, directive, requests in a row, text that ends the work
    "/verify": (("-m", GPT), "/verify", 2, "Finding"),
    "--consensus": ((*CREW, "--consensus"), "", 2, "(consensus)"),
    "/cascade, passed on": (("-m", f"{GPT},{GPT},{CLAUDE}"), "/cascade", 2, "Passed on"),
    "/decompose": (("-m", GPT), "/decompose", 3, "Total flow"),
    "/debate, 5 rounds and a conclusion": (CREW, "/debate", 6, "Conclusion"),
    "/spawn": (("-m", GPT), "/spawn", 2, "Finding"),
    "/delegate, 2 steps": (CREW, "/delegate", 3, "Step 2"),
    "/orchestrate, 5 layers and 20 files": (UNASKED, "/orchestrate", 5, "Build complete"),
}
_numbers = count()


def slowly(request: Received) -> Reply:
    prose = f"Finding {next(_numbers)}"  # never the same twice, so that no debate ends early
    return Reply(play(request.prompt, layers=5, files=4) or prose, delay=SECONDS, chunk=200)


def from_enter(aia: Program, options: tuple[str, ...], directive: str, last: str) -> float:
    """Seconds until the input line is back, for the first message of a new chat."""
    with aia.chat(*options) as chat:
        if directive:
            chat.ask(directive, until="mode enabled")
        chat.idle(1)  # the time that it takes to type a message
        chat.ask("Build a task manager", until=last)
        seconds = chat.expect(PROMPT)
        if "failed" in chat.text:
            raise RuntimeError(f"A part of the work failed:\n{chat.text[-2000:]}")
        return seconds


def bench_modes(bench: Bench) -> None:
    aia = bench.aia(bench.serve(slowly))
    aia.run("-m", GPT, "--mode", "spawn", "compile the bytecode")
    for work, (options, directive, in_a_row, last) in MODES.items():
        [seconds] = bench.medians(partial(from_enter, aia, options, directive, last), rounds=3, warm_up=False)
        bench.ratio(work, seconds, in_a_row * SECONDS, of="its critical path", goal=1.1)


def bench_many_models(bench: Bench) -> None:
    aia = bench.aia(bench.serve(slowly))
    many, one = bench.medians(
        partial(from_enter, aia, ("-m", ",".join([GPT] * 32)), "", "Spark31 [gpt-4o-mini] ("),
        partial(from_enter, aia, ("-m", GPT), "", "Finding"),
        rounds=3,
    )
    bench.ratio("32 models at once", many, one, of="one model", goal=1.25)
