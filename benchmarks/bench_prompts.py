"""Prompt files beside `llm`'s templates, and how their cost grows with the input and the library."""

from functools import partial

from . import GPT, Bench, Cost, Program, Skip

ANSWER = "Reviewed"
PROMPT_FILE = """---
parameters:
  language: null
  focus: [correctness, security]
  tone: brief
---
<!-- The code follows this prompt. -->
Review this <%= language.upcase %> code. Be <%= tone || "neutral" %>.
<% focus.each do |topic| -%>
- Check its <%= topic %>.
<% end -%>
"""
LLM_TEMPLATE = """prompt: "Review this $language code. Be $tone. Check its $focus."
defaults: {tone: brief, focus: correctness and security}
"""
UNLISTED = "openai/unlisted"  # A model in the catalogue would be refused a message that it cannot hold.
MB = 1024 * 1024
LINE = "12:00:01 worker $(id) <%= job %> done in 5 ms, cost $5 {{ x }} ok\n"


def review(aia: Program, stdin: str | None = None, model: str = GPT) -> partial[Cost]:
    aia.write(".prompts/review.md", PROMPT_FILE)
    return partial(aia.run, "-m", model, "review", "--param", "language=go", expect=ANSWER, stdin=stdin)


def bench_prompt_file(bench: Bench) -> None:
    server = bench.serve(ANSWER)
    llm = bench.llm(server)
    llm.write("llm/templates/review.yaml", LLM_TEMPLATE)
    template = partial(llm.run, "-m", GPT, "-t", "review", "-p", "language", "go", expect=ANSWER)
    ours, theirs = bench.medians(review(bench.aia(server)), template)
    bench.ratio("Prompt file with parameters and ERB", ours.wall, theirs.wall, of="llm template", goal=0.40)


def bench_piped_input(bench: Bench) -> None:
    server = bench.serve(ANSWER)
    # The search for an unlisted model maps 5 MB for a moment. As the empty run's peak, it would hide 1 MB.
    aia = bench.aia(server, AIA_PLUGINS__DISABLED="catalogue")

    def piped(size: int) -> Cost:
        cost = review(aia, LINE * (size // len(LINE) + 1), UNLISTED)()
        assert len(server.requests.pop().prompt) > size
        return cost

    none, one, ten = bench.medians(*(partial(piped, size) for size in (0, MB, 10 * MB)), rounds=15)
    memory = ten.memory - none.memory, one.memory - none.memory
    bench.ratio("Memory that 10 MB of piped input adds", *memory, of="1 MB", goal=None, unit="MB")
    # 1 MB adds so little that wall time would measure the machine's other work.
    if one.cpu <= none.cpu:
        raise Skip("the time that 1 MB adds is lost in the noise")
    cpu = ten.cpu - none.cpu, one.cpu - none.cpu
    bench.ratio("CPU time that 10 MB of piped input adds", *cpu, of="1 MB", goal=None)


def bench_large_library(bench: Bench) -> None:
    server = bench.serve(ANSWER)
    small, large = bench.aia(server), bench.aia(server)
    for number in range(5000):
        large.write(f".prompts/{'team/' * (number % 2)}prompt-{number}.md", PROMPT_FILE)
    alone, among = bench.medians(review(small), review(large))
    bench.ratio("One prompt among 5,000", among.wall, alone.wall, of="a library of one", goal=1.1)
    (listing,) = bench.medians(partial(large.run, "--list-prompts", expect="prompt-4999"), rounds=3)
    bench.limit("Listing 5,000 prompts", listing.wall, goal=None)
