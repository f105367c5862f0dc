"""What saving costs: beside 10,000 other chats, in a search beside `llm logs -q`, and late in a long chat."""

import json
import random
import statistics
import subprocess
from functools import partial
from itertools import pairwise

from . import GPT, Bench, Program, Reply

CHATS = 10_000
REQUESTS = 100_000
RARE, COMMON = "xylophagous", "w0w"

# Each program stores the same questions and answers through its own code, so both files are genuine.
FILL_AIA = """
import asyncio, json, sys
from aia import Message, Session
from aia_plugins.conversation.saved_chats.saver import Saver

session = Session("gpt-4o-mini")
for question, answer in json.load(sys.stdin):
    session.transcript = (Message("user", question), session.robot().message(answer))
    Saver(session).save(answered=True)
asyncio.run(session.close())
"""
FILL_REQUESTS = """
import asyncio, random, sys, time
from aia import RequestEnded, Session, Usage

async def fill(count):
    chance = random.Random(1)
    async with Session("gpt-4o-mini") as session:
        models = [session.route(name) for name in ("gpt-4o-mini", "gpt-4o", "claude-haiku-4-5", "sonnet")]
        for number in range(count):
            usage = Usage(chance.randrange(20_000), chance.randrange(2000))
            moment = time.time() - 365 * 86_400 * (1 - number / count)
            await session.emit(RequestEnded("Tobor", chance.choice(models), usage, 1.0, time=moment))

asyncio.run(fill(int(sys.argv[1])))
"""
FILL_LLM = """
import json, sys, llm, sqlite_utils
from llm.migrations import migrate

class Canned(llm.Model):
    model_id = "gpt-4o-mini"

    def execute(self, prompt, stream, response, conversation):
        yield self.answer

db, model = sqlite_utils.Database(llm.user_dir() / "logs.db"), Canned()
db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
migrate(db)
for question, model.answer in json.load(sys.stdin):
    response = model.prompt(question)
    response.text()
    response.log_to_db(db)
"""

# The time between requests would count the stand-in's work as AIA's.
CLOCK = """
import time
from aia import InputHandled, Listener, hookimpl

def note(session, event):
    with open("clock", "a") as file:
        print(time.process_time(), file=file)

@hookimpl
def aia_listeners():
    return [Listener(InputHandled, note)]
"""


def exchanges(count: int) -> list[tuple[str, str]]:
    """Questions of 20 words and answers of 250, with words as unevenly common as in a language."""
    chance, words = random.Random(1), [f"w{number}w" for number in range(20_000)]
    stock = chance.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=count * 270)
    texts = [
        (" ".join(stock[at : at + 20]), " ".join(stock[at + 20 : at + 270]))
        for at in range(0, len(stock), 270)
    ]
    return [(question, answer + f" {RARE}" * (n % 1000 == 0)) for n, (question, answer) in enumerate(texts)]


def fill(program: Program, source: str) -> Program:
    python = program.command.with_name("python")
    subprocess.run(
        [python, "-c", source], input=json.dumps(exchanges(CHATS)), text=True, env=program.env, check=True
    )
    return program


def bench_many_chats(bench: Bench) -> None:
    server = bench.serve("Hello")
    full, llm = fill(bench.aia(server), FILL_AIA), fill(bench.llm(server), FILL_LLM)

    ask = ("-m", GPT, "say hello")
    many, few, unsaved = bench.medians(
        partial(full.run, *ask, expect="Hello"),
        partial(bench.aia(server).run, *ask, expect="Hello"),
        partial(bench.aia(server).run, "--no-save", *ask, expect="Hello"),
        rounds=31,
    )
    bench.ratio(f"One-shot answer, {CHATS:,} saved chats", many.wall, few.wall, of="a new home", goal=1.05)
    bench.ratio("One-shot answer, saved", many.wall, unsaved.wall, of="--no-save", goal=None)

    # `llm logs` shows three matches unless told to show all, as AIA does.
    for name, word, options in (("10 match", RARE, ()), ("all match", COMMON, ("-n", "0", "--short"))):
        ours, theirs = bench.medians(
            partial(full.run, "--list-sessions", word, expect=word),
            partial(llm.run, "logs", "-q", word, *options, expect=word),
            rounds=1 if options else 7,
            warm_up=not options,
        )
        bench.ratio(f"Search of {CHATS:,} chats, {name}", ours.wall, theirs.wall, of="llm logs -q", goal=0.4)


def bench_usage(bench: Bench) -> None:
    """A year of requests to four models, all of them added up."""
    aia = bench.aia()
    python = aia.command.with_name("python")
    subprocess.run([python, "-c", FILL_REQUESTS, str(REQUESTS)], env=aia.env, check=True)
    ours, theirs = bench.medians(
        partial(aia.run, "--usage", expect=f"{REQUESTS:,}"),
        partial(bench.llm().run, "--help", expect="Usage"),
    )
    bench.ratio(f"--usage over {REQUESTS:,} requests", ours.wall, theirs.wall, of="llm --help", goal=0.5)


def bench_long_chat(bench: Bench) -> None:
    """All that AIA does from one turn's end to the next: expand, send, read the stream, price and save."""
    turns = exchanges(510)
    answers = (Reply(answer, chunk=10_000) for _, answer in turns)
    aia = bench.aia(bench.serve(lambda _: next(answers)))
    aia.write(".config/aia/plugins/clock.py", CLOCK)
    script = aia.write("script", "".join(f"{question}\n" for question, _ in turns))
    aia.run("-m", GPT, "--script", script, "--cost", "--max-cost", "100")
    readings = map(float, (aia.home / "clock").read_text().split())
    spent = [later - earlier for earlier, later in pairwise(readings)]
    bench.limit("AIA's CPU time for a turn, at turn 10", statistics.median(spent[5:15]), goal=None)
    bench.limit("AIA's CPU time for a turn, at turn 500", statistics.median(spent[490:]), goal=0.02)
