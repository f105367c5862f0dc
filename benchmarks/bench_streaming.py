"""What it costs to watch answers come: a crew's, and a long one at a model's steady pace."""

import itertools
import queue
import random
import time

from support.standin import Received
from support.wire import openai_events

from . import GPT, PROMPT, Bench, Reply
from .bench_terminal import END, TOKEN, code, prose, shown, table

FOUR = ",".join([GPT] * 4)
STEADY_CHUNK = 20
STEADY_PACE = 0.001


def mixed(size: int) -> str:
    """Headings, prose, lists, code and tables in turn, as a long answer has them."""
    rng = random.Random(1)
    paragraphs = prose(rng)
    source = itertools.islice(code(rng), 100, None)
    sections = []
    while sum(map(len, sections)) < size:
        items = "".join(f"- {next(paragraphs)[:90].strip()}\n" for _ in range(5))
        block = "".join(itertools.islice(source, 20))
        rows = "".join(itertools.islice(table(rng), 6))
        text = next(paragraphs) + next(paragraphs)
        sections.append(f"## Part {len(sections) + 1}\n\n{text}{items}\n```python\n{block}```\n\n{rows}\n")
    return f"{''.join(sections)}{END}\n"


def bench_steady_pace(bench: Bench) -> None:
    server = bench.serve(Reply(mixed(100_000), chunk=STEADY_CHUNK, pace=STEADY_PACE))
    ours, theirs = bench.medians(shown(bench.aia(server), "-m", GPT), shown(bench.aichat(server)), rounds=2)
    bench.ratio("CPU for 100 KB of mixed Markdown, paced", ours.cpu, theirs.cpu, of="aichat", goal=0.7)


def bench_crew_cost(bench: Bench) -> None:
    crew = bench.aia(bench.serve(Reply(mixed(25_000), chunk=TOKEN, pace=0.0002)))
    alone = bench.aia(bench.serve(Reply(mixed(100_000), chunk=TOKEN, pace=0.00005)))
    four, one = bench.medians(shown(crew, "-m", FOUR), shown(alone, "-m", GPT), rounds=3)
    bench.ratio("CPU for 4 robots of 25 KB each", four.cpu, one.cpu, of="one of 100 KB", goal=1.5)


def bench_first_words(bench: Bench) -> None:
    """The robots speak from the last to the first, and none ends. The figure is the slowest of the four."""
    models = [f"openai/robot-{place}" for place in range(4)]
    words: dict[str, queue.Queue[str]] = {model: queue.Queue() for model in models}

    def when_told(request: Received) -> Reply:
        word = words[f"openai/{request.model}"].get(timeout=30)
        events = itertools.takewhile(lambda event: '"stop"' not in event, openai_events(Reply(word), request))
        return Reply(events=events, end="stall")

    with bench.aia(bench.serve(when_told)).chat("-m", ",".join(models)) as chat:

        def slowest() -> float:
            chat.enter("go on")
            chat.idle(0.5)
            waits = []
            for model in reversed(models):
                word = f"word{time.monotonic_ns()}"
                chat.mark()
                words[model].put(word)
                waits.append(chat.expect(word))
                chat.idle(0.037)  # out of step with the screen's frames
            chat.send("\x03")
            chat.expect(PROMPT)
            return max(waits)

        [wait] = bench.medians(slowest, rounds=5)
    bench.limit("A robot's first word shows, in a crew of 4", wait, goal=0.05)
