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
    aia.write(
        ".config/aia/aia.yml", f"model_info: {{{GPT}: {{context: 10000000}}}}"
    )  # or the log would not fit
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


FEATURES = {
    # work: the variables that turn it on, and what goes with the message
    "--docs": ({"AIA_SEARCH__DOCS": "notes", "AIA_SEARCH__VECTORS": "false"}, ()),
    "-w": ({"AIA_FLAGS__WORKSPACE": "true"}, ()),
    "a folder": ({}, ("notes",)),
}


def bench_features(bench: Bench) -> None:
    server = bench.serve(ANSWER)
    for files in (10, 2_000):
        project = bench.folder()
        (project / "notes").mkdir()
        for number in range(files):
            (project / f"notes/{number}.md").write_text(f"Note {number} is on why the sky is blue.\n")
        for work, (variables, named) in FEATURES.items():
            # The home is elsewhere, since it cannot be a workspace.
            aia = bench.aia(server, AIA_MODEL=GPT, HOME=str(bench.folder()), **variables)
            aia.home = project
            aia.write("script", f"/insert {named[0]}" if named else QUESTION)
            one_shot, scripted, python = bench.medians(
                answering(aia, QUESTION, *named),
                answering(aia, "--script", "script"),
                in_python(aia, AIA_PROGRAM, "1", "", *named),
                rounds=5,
            )
            title = f"{work} on {files:,} files"
            bench.ratio(f"From a script, {title}", scripted.wall, one_shot.wall, of="one-shot", goal=1.25)
            bench.ratio(f"From Python, {title}", python.wall, one_shot.wall, of="one-shot", goal=1.25)
            [typed] = bench.medians(partial(typed_answer, aia, named), rounds=3)
            bench.ratio(f"In a chat, after Enter, {title}", typed, one_shot.wall, of="one-shot", goal=1)


def typed_answer(aia: Program, named: tuple[str, ...]) -> float:
    with aia.chat() as chat:
        chat.idle(0.5)
        return chat.ask(f"/insert {named[0]}" if named else QUESTION, until=ANSWER)
