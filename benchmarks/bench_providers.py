"""What the way to a model costs: long streams in small pieces, many requests at once, and the catalogue."""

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


def bench_many_at_once(bench: Bench) -> None:
    aia = bench.aia(bench.serve(Reply("The end.", delay=0.5)))
    runs = (partial(aia.run, "-m", ",".join([GPT] * count), QUESTION, expect="The end.") for count in (32, 1))
    many, one = bench.medians(*runs)
    bench.ratio("32 models at once, each taking 0.5 s", many.wall, one.wall, of="one model", goal=1.3)


def bench_catalogue(bench: Bench) -> None:
    ours, theirs = bench.medians(
        partial(bench.aia().run, "--list-models", "gpt-4o", expect="gpt-4o"),
        partial(bench.llm().run, "models", "-q", "gpt-4o", expect="gpt-4o"),
    )
    bench.ratio("Searching the models", ours.wall, theirs.wall, of="llm", goal=0.4)
