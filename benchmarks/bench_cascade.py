"""Cascades and --recommend on the answers that real models gave in 2024, replayed through the command.

The answers are those of https://github.com/WildEval/ZeroEval (Apache-2.0). Name your clone in BENCH_ZEROEVAL.
"""

import json
import os
import random
import re
import shlex
import time
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, cast
from unittest.mock import Mock

from aia import EvalCase
from aia_plugins.batch import recommending
from aia_plugins.batch.arms import Arm
from aia_plugins.batch.fingerprint import Fingerprint
from aia_plugins.batch.questions import Question, Questions
from aia_plugins.batch.scorers import grade
from support.batches import as_json_lines

from . import Bench, Program, Skip

# The prices are from the table in litellm 1.53.1. Qwen and Llama have Together's for their size.
MODELS = {
    # name here: its file there, and the dollars for a million tokens in and out
    "mini": ("gpt-4o-mini-2024-07-18", 0.15, 0.6),
    "qwen72": ("Qwen2-72B-Instruct", 0.9, 0.9),
    "qwen2.5-72": ("Qwen2.5-72B-Instruct", 0.9, 0.9),
    "qwen2.5-32": ("Qwen2.5-32B-Instruct", 0.8, 0.8),
    "llama70": ("Meta-Llama-3.1-70B-Instruct", 0.9, 0.9),
    "flash": ("gemini-1.5-flash", 0.075, 0.3),
    "deepseek": ("deepseek-v2.5-0908", 0.14, 0.28),
    "4o": ("gpt-4o-2024-08-06", 2.5, 10),
    "sonnet": ("claude-3-5-sonnet-20241022", 3, 15),
    "o1": ("o1-mini-2024-09-12", 3, 12),
}

REPLAY = """
import json
from functools import cache

from aia import Provider, Usage, hookimpl


@cache
def replies(model):
    with open(f"replies/{model}.json") as file:
        return json.load(file)


async def stream(session, request):
    message = request.messages[-1].text
    reply = replies(request.model.id)[message.partition("\\n\\nEnd your reply")[0]]
    yield reply
    yield Usage(len(message) // 4, len(reply) // 4)


@hookimpl
def aia_providers():
    return [Provider("replay", stream)]
"""

Line = dict[str, Any]


def with_answer_line(reply: str) -> str:
    """Each reply is JSON, though not always valid. Its `answer` follows it, as it stands."""
    found = re.findall(r'"answer"\s*:\s*("(?:[^"\\]|\\.)*"|[^\s,}]+)', reply)
    if not found:
        return reply or "(nothing)"
    answer = found[-1].removeprefix('"').removesuffix('"')
    if not re.search(r"(?<!\\)\\[bfnrt][a-z]", answer):  # as in \frac, which JSON would take for a form feed
        with suppress(ValueError):
            answer = json.loads(f'"{answer}"')
    return f"{reply}\nAnswer: {answer}"


def recorded(bench: Bench, folder: str, names: list[str]) -> Program:
    """AIA with these models, the questions in all.jsonl, and every other one in even.jsonl and odd.jsonl."""
    if not (clone := os.environ.get("BENCH_ZEROEVAL")):
        raise Skip("set BENCH_ZEROEVAL to a clone of WildEval/ZeroEval")
    replies = {}
    for name in names:
        rows = json.loads(Path(clone, "result_dirs", folder, f"{MODELS[name][0]}.json").read_bytes())
        questions = [
            {"input": row.get("question") or row["problem"], "target": row["answer"]} for row in rows
        ]
        replies[name] = {
            question["input"]: with_answer_line(row["output"][0])
            for question, row in zip(questions, rows, strict=True)
        }
    info = {
        f"replay/{name}": {"input_price": MODELS[name][1], "output_price": MODELS[name][2]} for name in names
    }
    aia = bench.aia()
    aia.write(".config/aia/plugins/replay.py", REPLAY)
    aia.write(".config/aia/aia.yml", json.dumps({"model_info": info}))
    for name, by_question in replies.items():
        aia.write(f"replies/{name}.json", json.dumps(by_question))
    for name, part in {"all": questions, "even": questions[::2], "odd": questions[1::2]}.items():
        aia.write(f"{name}.jsonl", as_json_lines(part))
    return aia


def crew(*names: str) -> str:
    return ",".join(f"replay/{name}" for name in names)


def evaluate(aia: Program, part: str, *flags: str) -> list[Line]:
    aia.run("--eval", f"{part}.jsonl", "--json", *flags, timeout=600)
    return [json.loads(line) for line in aia.output.splitlines()]


def compare(
    bench: Bench, work: str, ours: Line, theirs: Line, goals: tuple[float | None, float | None]
) -> None:
    scores = f"{ours['accuracy']:.1%} against {theirs['accuracy']:.1%}"
    behind = round(100 * (theirs["accuracy"] - ours["accuracy"]), 2)
    bench.limit(f"{work}, points behind ({scores})", behind, goal=goals[0], unit="")
    costs = (round(each["cost"], 3) for each in (ours, theirs))
    bench.ratio(f"{work}, dollars", *costs, of=short(theirs["arm"]), goal=goals[1], unit="")


def short(flags: str) -> str:
    return shlex.split(flags)[1].replace("replay/", "")


def cascade_and_sonnet(aia: Program, *first: str) -> list[Line]:
    arms = [f"-m {crew(*first, 'sonnet')} --mode cascade", f"-m {crew('sonnet')}"]
    return evaluate(aia, "all", *(f"--arm={arm}" for arm in arms))


def bench_gsm8k(bench: Bench) -> None:
    names = ["mini", "qwen72", "llama70", "flash", "deepseek", "4o", "sonnet"]
    aia = recorded(bench, "gsm", names)
    for first in (("mini", "qwen72"), ("flash", "deepseek")):
        cascade, sonnet = cascade_and_sonnet(aia, *first)
        compare(bench, f"GSM8K, {short(cascade['arm'])}", cascade, sonnet, (1, 0.25))
    lines = {half: evaluate(aia, half, "-m", crew(*names), "--recommend") for half in ("even", "odd")}
    for half, other in (("even", "odd"), ("odd", "even")):
        flags = lines[half][-1]["recommended"]["flags"]
        [ours] = evaluate(aia, other, f"--arm={flags}")
        best = max(lines[other][:-1], key=lambda arm: arm["accuracy"])
        compare(bench, f"GSM8K's {other} half, {short(flags)} as the {half} recommends", ours, best, (2, 0.5))


def bench_math(bench: Bench) -> None:
    names = ["mini", "qwen2.5-72", "qwen2.5-32", "flash", "4o", "sonnet", "o1"]
    aia = recorded(bench, "math-l5", names)
    cascade, sonnet = cascade_and_sonnet(aia, "mini", "qwen2.5-72")
    compare(bench, "MATH, mini,qwen2.5-72,sonnet", cascade, sonnet, (None, None))
    *arms, last = evaluate(aia, "all", "-m", crew(*names), "--recommend")
    compare(bench, "MATH, qwen2.5-32 alone", arms[names.index("qwen2.5-32")], sonnet, (None, None))
    flags = last["recommended"]["flags"]
    [ours] = evaluate(aia, "all", f"--arm={flags}")
    compare(bench, f"MATH with o1, {short(flags)} as recommended", ours, arms[-1], (0, None))


def bench_recommending(bench: Bench) -> None:
    """All that the flag adds to a run, timed in this process, since the run itself would take minutes.

    The cheap models err often and cost little, so that no cascade is ruled out early.
    """
    questions = [Question(n, "", f"Double {n}.", str(2 * n), 0) for n in range(10_000)]
    reasons = "A line of reasoning, which leads to the next.\n" * 12
    arms = [
        Arm(
            f"-m m{n}",
            Mock(crew=[f"m{n}"], has_mode=False, fingerprint=Fingerprint({}, [], {})),
            [0, 0],
            len(questions),
        )
        for n in range(10)
    ]
    session = Mock(settings={"eval.repeat": 1, "eval.json": False})
    chance = random.Random(0)
    recommending.prepare(session, arms)
    seconds = 0.0
    for question, arm in product(questions, arms):
        is_best = arm is arms[-1]
        slip = chance.choice([1, 2]) if chance.random() < (0.05 if is_best else 0.45) else 0
        text = f"{reasons}Answer: {2 * question.number + slip}"
        is_right = grade(EvalCase(question.input, question.target, text, ""))
        started = time.process_time()
        arm.note_answer(question.number, question, {"text": text, "cost": 100 if is_best else 1}, is_right)
        seconds += time.process_time() - started
    started = time.process_time()
    recommending.write(session, cast(Questions, questions), arms)
    seconds += time.process_time() - started
    bench.limit("--recommend on 10 models and 10,000 questions, added CPU", seconds, goal=2)
