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


def bench_python_tool(bench: Bench) -> None:
    """The default OpenAI model takes tools only on the Responses API."""
    server = bench.serve("Scattering")
    aia = bench.aia(server)
    tool = bench.folder() / "weather.py"
    tool.write_text('def weather(city: str) -> str:\n    """The weather in a city."""\n    return "Fog"\n')
    arguments = ("--tools", str(tool), "why is the sky blue?")
    ours, theirs = bench.medians(
        partial(aia.run, *arguments, expect="Scattering"),
        partial(bench.llm(server).run, "-m", GPT, arguments[-1], expect="Scattering"),
    )
    assert any((request.protocol, request.tools) == ("responses", ["weather"]) for request in server.requests)
    bench.ratio("One-shot answer with a Python tool", ours.wall, theirs.wall, of="llm with none", goal=0.35)
    with bench.aia(server, PYTHONPROFILEIMPORTTIME="1").terminal(*arguments) as run:
        run.expect("Scattering")
        modules = [line.rpartition("|")[2].strip() for line in run.text.splitlines()]
    assert "httpx2" in modules
    imported = sum(name.partition(".")[0] == "litellm" for name in modules)
    bench.limit("Modules of `litellm` imported by that run", imported, goal=0, unit="")


def bench_catalogue(bench: Bench) -> None:
    ours, theirs = bench.medians(
        partial(bench.aia().run, "--list-models", "gpt-4o", expect="gpt-4o"),
        partial(bench.llm().run, "models", "-q", "gpt-4o", expect="gpt-4o"),
    )
    bench.ratio("Searching the models", ours.wall, theirs.wall, of="llm", goal=0.4)
