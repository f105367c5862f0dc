"""What the way to a model costs: long streams in small pieces, and the catalogue."""

from functools import partial

from . import CLAUDE, GPT, Bench, Reply

QUESTION = "tell me a long story"


def bench_small_chunks(bench: Bench) -> None:
    server = bench.serve(Reply("word" * 24_999 + "End.", chunk=4))
    for vendor, model in {"OpenAI": GPT, "Claude": CLAUDE}.items():
        programs = bench.aia(server), bench.llm(server, claude=model == CLAUDE)
        runs = (partial(program.run, "-m", model, QUESTION, expect="End.") for program in programs)
        ours, theirs = bench.medians(*runs, rounds=3)
        bench.ratio(f"25,000 chunks into a pipe, CPU, {vendor}", ours.cpu, theirs.cpu, of="llm", goal=0.33)


def bench_catalogue(bench: Bench) -> None:
    ours, theirs = bench.medians(
        partial(bench.aia().run, "--list-models", "gpt-4o", expect="gpt-4o"),
        partial(bench.llm().run, "models", "-q", "gpt-4o", expect="gpt-4o"),
    )
    bench.ratio("Searching the models", ours.wall, theirs.wall, of="llm", goal=0.4)
