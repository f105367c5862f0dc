"""Many rows: their CPU time beside evaluation frameworks, their pace on a slow model, and their memory."""

from functools import partial

from support.batches import doublings, number_in, numbered_sheet

from . import GPT, Bench, Program, Received, Reply
from .harness import peers

QUESTIONS = 1000
IN_FLIGHT = 32  # AIA's default, which the peers are given too
SECONDS = 1.0  # for each slow reply

PYDANTIC_EVALS = f"""
import json
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

agent = Agent("openai-chat:{GPT}")
rows = map(json.loads, open("questions.jsonl"))
cases = [Case(inputs=row["input"], expected_output=f"Answer: {{row['target']}}") for row in rows]


async def answer(question):
    return (await agent.run(question)).output


dataset = Dataset(name="doublings", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(answer, max_concurrency={IN_FLIGHT}, progress=False)
print("right:", sum(case.assertions["EqualsExpected"].value for case in report.cases))
"""

INSPECT_AI = f"""
from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match

task = Task(dataset=json_dataset("questions.jsonl"), scorer=match(numeric=True))
options = dict(model_args={{"responses_api": False}}, max_connections={IN_FLIGHT}, display="none")
[log] = eval(task, model="openai/{GPT}", **options)
print("right:", round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))
"""

INSTANT_MODEL = """
from aia import Provider, Usage, hookimpl


async def stream(session, request):
    yield "A short answer."
    yield Usage(20, 5)


@hookimpl
def aia_providers():
    return [Provider("instant", stream)]
"""


def double(request: Received) -> Reply:
    return Reply(f"Answer: {2 * number_in(request.prompt)}", chunk=200)


def bench_evaluation(bench: Bench) -> None:
    server = bench.serve(double)
    aia = bench.aia(server)
    env = {**server.env, "HTTPS_PROXY": server.url}  # so that no peer can reach anything else
    frameworks = {
        "pydantic-evals": (Program(peers.pydantic_evals(), bench.folder(), env), PYDANTIC_EVALS),
        "inspect-ai": (Program(peers.inspect_ai(), bench.folder(), env), INSPECT_AI),
    }

    def ours(count: int) -> float:
        aia.write("questions.jsonl", doublings(count))
        words = ("--eval", "questions.jsonl", "-m", GPT, "--json", "--fresh")
        return aia.run(*words, expect=f'"right": {count},').cpu

    def theirs(name: str, count: int) -> float:
        python, script = frameworks[name]
        python.write("questions.jsonl", doublings(count))
        return python.run(python.write("run.py", script), expect=f"right: {count}\n", timeout=600).cpu

    contenders = [ours, *(partial(theirs, name) for name in frameworks)]
    for contender in contenders:
        contender(1)  # compiles its bytecode
    cpu, *others = bench.medians(*(partial(each, QUESTIONS) for each in contenders), rounds=1, warm_up=False)
    for name, other in zip(frameworks, others, strict=True):
        bench.ratio(f"Evaluating {QUESTIONS:,} questions, CPU", cpu, other, of=name, goal=0.5)


def bench_slow_rows(bench: Bench) -> None:
    rounds = 10
    aia = bench.aia(bench.serve(Reply("Sorted.", delay=SECONDS)))
    aia.write("rows.csv", numbered_sheet(rounds * IN_FLIGHT))
    run = partial(aia.run, "Sort this.", "--each", "rows.csv", "-m", GPT)
    run("--limit", "1")  # compiles the bytecode
    wall = run(expect=f'"index": {rounds * IN_FLIGHT - 1},').wall
    work = f"{rounds * IN_FLIGHT} rows whose replies take 1 s"
    bench.ratio(work, wall, rounds * SECONDS, of="rows ÷ the request limit", goal=1.1)


def bench_many_streams(bench: Bench) -> None:
    """Each reply is 40 pieces over two seconds."""
    streams = 200
    server = bench.serve(Reply("word " * 40, chunk=5, pace=0.05))
    aia = bench.aia(server, AIA_LIMITS__REQUESTS_IN_FLIGHT=str(streams))
    aia.write("rows.csv", numbered_sheet(streams))
    run = partial(aia.run, "Sort this.", "--each", "rows.csv", "-m", GPT, expect="word")
    many, one = bench.medians(run, partial(run, "--limit", "1"), rounds=3)
    if server.most_at_once < streams:
        raise RuntimeError(f"Only {server.most_at_once} streams flowed at once.")
    bench.ratio(f"{streams} streams at once", many.wall, one.wall, of="one", goal=None)


def bench_memory_of_rows(bench: Bench) -> None:
    """The model is a plugin that answers at once, since a server would take minutes."""
    aia = bench.aia()
    aia.write(".config/aia/plugins/instant.py", INSTANT_MODEL)

    def memory(rows: int) -> float:
        aia.write("rows.csv", numbered_sheet(rows).replace("row", "A ticket of ordinary length. " * 7))
        words = ("Sort this.", "--each", "rows.csv", "-m", "instant/model", "-o", f"{rows}.jsonl")
        return aia.run(*words, timeout=900).memory

    memory(1)
    bench.ratio("100,000 rows, memory", memory(100_000), memory(10_000), of="10,000", goal=1.5, unit="MB")
