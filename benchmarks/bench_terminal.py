"""What a terminal costs: rendering long answers, and staying responsive during them."""

import argparse
import inspect
import itertools
import random
from collections.abc import Iterator
from functools import partial

from . import GPT, PROMPT, Bench, Cost, Program, Reply

END = "Finis"
TOKEN = 4  # characters in each streamed event, as models send them
WORDS = "the a of and to in is that model answer stream **terminal** `render()` *quickly* paragraph"


def prose(rng: random.Random) -> Iterator[str]:
    while True:
        yield " ".join(rng.choices(WORDS.split(), k=70)).capitalize() + ".\n\n"


def code(rng: random.Random) -> Iterator[str]:
    yield "```python\n"
    yield from itertools.cycle(inspect.getsource(argparse).splitlines(keepends=True))


def table(rng: random.Random) -> Iterator[str]:
    yield "| No. | Subject | Remark |\n|--:|---|---|\n"
    for number in itertools.count(1):
        subject, remark = (" ".join(rng.choices(WORDS.split(), k=size)) for size in (2, 6))
        yield f"| {number} | {subject} | {remark} |\n"


SNIPPETS = {
    "python": 'def greet(name):\n    """Say hello."""\n    print(f"Hello, {{name}}!", {})',
    "bash": 'for file in *.txt; do\n  head -n {} "$file"\ndone',
    "json": '{{\n  "name": "example",\n  "retries": {}\n}}',
    "javascript": "const total = items.map((item) => item.price * {});\nconsole.log('total', total);",
}


def sections(rng: random.Random) -> Iterator[str]:
    for number in itertools.count(1):
        sentence, first, second = (" ".join(rng.choices(WORDS.split(), k=size)) for size in (18, 5, 5))
        language, snippet = rng.choice(list(SNIPPETS.items()))
        block = f"```{language}\n{snippet.format(number)}\n```"
        yield f"## Step {number}\n\n{sentence.capitalize()}:\n\n{block}\n\n- {first}\n- {second}\n\n"


SHAPES = {
    "prose": (prose, ""),
    "one code block": (code, "```\n"),
    "one table": (table, ""),
    "short sections with code": (sections, ""),
}


def answer(shape: str, size: int) -> str:
    generate, closing = SHAPES[shape]
    pieces = []
    for piece in generate(random.Random(1)):
        pieces.append(piece)
        if (size := size - len(piece)) <= 0:
            break
    return f"{''.join(pieces)}{closing}\n{END}\n"


def shown(program: Program, *args: str) -> partial[Cost]:
    return partial(program.run_on_terminal, *args, "go on", expect=END)


def bench_rendering(bench: Bench) -> None:
    for shape in SHAPES:
        server = bench.serve(Reply(answer(shape, 100_000), chunk=TOKEN))
        ours, theirs = bench.medians(
            shown(bench.aia(server), "-m", GPT), shown(bench.aichat(server)), rounds=5
        )
        goal = 0.7 if shape == "short sections with code" else 1
        bench.ratio(f"CPU for 100 KB as {shape}", ours.cpu, theirs.cpu, of="aichat", goal=goal)


def bench_quick_pieces(bench: Bench) -> None:
    """The pieces come one by one, so the screen draws many frames."""
    server = bench.serve(Reply(answer("short sections with code", 100_000), chunk=4 * TOKEN, pace=0.0005))
    ours, theirs = bench.medians(shown(bench.aia(server), "-m", GPT), shown(bench.aichat(server)), rounds=3)
    bench.ratio(
        "CPU for 100 KB of short sections, in quick pieces", ours.cpu, theirs.cpu, of="aichat", goal=0.7
    )


def bench_growth(bench: Bench) -> None:
    for shape in SHAPES:
        servers = [bench.serve(Reply(answer(shape, size), chunk=TOKEN)) for size in (1_000_000, 100_000)]
        large, small = bench.medians(*(shown(bench.aia(server), "-m", GPT) for server in servers), rounds=3)
        bench.ratio(f"CPU for 1 MB as {shape}", large.cpu, small.cpu, of="100 KB", goal=12)


def bench_busy_keyboard(bench: Bench) -> None:
    """Eight robots stream 200 tokens a second each. The figure for typing is the slowest of ten keys."""
    server = bench.serve(Reply(answer("prose", 20_000), chunk=TOKEN, pace=0.005))
    with bench.aia(server).chat("-m", ",".join([GPT] * 8)) as chat:

        def interrupt() -> tuple[float, float]:
            chat.enter("go on")
            chat.idle(1)
            if server.most_at_once != 8:
                raise RuntimeError(f"Only {server.most_at_once} robots were streaming:\n{chat.text[-2000:]}")
            waits = []
            for key in "αβγδεζηθικ":
                chat.send(key)
                waits.append(chat.expect(key))
                chat.idle(0.037)  # out of step with the screen's frames
            chat.send("\x03")
            cancelled = chat.expect("Cancelled")
            chat.expect(PROMPT)
            return max(waits), cancelled

        [(typing, cancelling)] = bench.medians(interrupt, rounds=5)
    bench.limit("A key shows, with 8 robots streaming", typing, goal=0.05)
    bench.limit("Ctrl+C stops 8 robots streaming", cancelling, goal=0.05)


def bench_first_key(bench: Bench) -> None:
    """The prompt shows before the line editor has loaded, so the very first key waits for that."""
    aia = bench.aia()

    def first_key() -> float:
        with aia.chat("-m", GPT) as chat:
            chat.send("α")
            return chat.expect("α")

    [wait] = bench.medians(first_key)
    bench.limit("A key shows, if pressed as the first prompt appears", wait, goal=None)


PLUGIN = """
from aia import Directive, hookimpl

@hookimpl
def aia_directives():
    return [Directive(name="edition", help="", run=lambda session, args: session.show("Edition {}."))]
"""


def bench_saved_plugin(bench: Bench) -> None:
    aia = bench.aia()
    editions = itertools.count()
    aia.write(".config/aia/plugins/edition.py", PLUGIN.format(next(editions)))
    with aia.chat("-m", GPT) as chat:
        chat.idle(1)

        def save() -> float:
            edition = next(editions)
            chat.mark()
            aia.write(".config/aia/plugins/edition.py", PLUGIN.format(edition))
            live = chat.expect("Plugin reloaded: edition")
            chat.ask("/edition", until=f"Edition {edition}.")
            chat.expect(PROMPT)
            return live

        [live] = bench.medians(save)
    bench.limit("A saved plugin is live", live, goal=0.15)
