"""The same work through a one-shot run, a script and the Python API, each as a whole process."""

from functools import partial

from . import GPT, Bench, Cost, Program

ANSWER = "Scattering"
QUESTION = "why is the sky blue?"
AIA_PROGRAM = """
import asyncio, sys
from aia import Session

async def main(turns, mode, *files):
    async with Session("{model}") as session:
        for _ in range(int(turns)):
            print(await session.ask("{question}", mode=mode or None, files=files))

asyncio.run(main(*sys.argv[1:]))
"""
LLM_PROGRAM = """
import sys, llm
conversation = llm.get_model("{model}").conversation()
for _ in range(int(sys.argv[1])):
    print(conversation.prompt("{question}").text())
"""


def answering(program: Program, *args: str) -> partial[Cost]:
    return partial(program.run, *args, expect=ANSWER)


def in_python(beside: Program, source: str, *args: str) -> partial[Cost]:
    python = Program(beside.command.with_name("python"), beside.home, beside.env)
    return answering(python, "-c", source.format(model=GPT, question=QUESTION), *args)


def bench_python(bench: Bench) -> None:
    server = bench.serve(ANSWER)
    aia, llm = bench.aia(server), bench.llm(server)
    for work, turns in {"one answer": 1, "50 turns": 50}.items():
        ours, theirs = bench.medians(
            in_python(aia, AIA_PROGRAM, str(turns), ""), in_python(llm, LLM_PROGRAM, str(turns)), rounds=5
        )
        bench.ratio(f"From Python, {work}", ours.wall, theirs.wall, of="llm's API", goal=0.33)


def bench_same_work(bench: Bench) -> None:
    aia = bench.aia(bench.serve(ANSWER), AIA_MODEL=GPT)
    aia.write("log.txt", "2027-01-02 12:00:00 GET /index.html 200 1532 bytes\n" * 100_000)
    works = {
        # work: one-shot arguments, script, arguments of the Python program
        "one answer": ((QUESTION,), QUESTION, ("1", "")),
        "/verify": (("--mode", "verify", QUESTION), f"/verify\n{QUESTION}", ("1", "verify")),
        "a 5 MB file": ((QUESTION, "log.txt"), "/insert log.txt", ("1", "", "log.txt")),
    }
    for work, (arguments, script, program) in works.items():
        aia.write("script", script)
        one_shot, scripted, python = bench.medians(
            answering(aia, *arguments),
            answering(aia, "--script", "script"),
            in_python(aia, AIA_PROGRAM, *program),
            rounds=5,
        )
        bench.ratio(f"From a script, {work}", scripted.wall, one_shot.wall, of="one-shot", goal=1.25)
        bench.ratio(f"From Python, {work}", python.wall, one_shot.wall, of="one-shot", goal=1.25)
