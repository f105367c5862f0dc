"""/decompose: the chief splits the message, the parts run at once, and the chief combines them."""

from __future__ import annotations

import time

from aia import Mode, Outcome, Plan, Step, Turn, hookimpl, schema_of, shorten, tagged, timed
from aia_plugins.modes._shared.judging import as_judge

MOST_SUBTASKS = 5

SPLIT = """\
Split this message into 2 to {most} sub-tasks that separate assistants will work on at the same time. \
Do not answer it.

{message}

No sub-task may need another's result, and together they must cover the message without overlap. \
Each assistant sees the conversation and the message, so do not copy material from them: write each \
sub-task as one direct instruction that names its subject. Leave out the final step of combining \
or recommending, which is done afterwards. Use as few sub-tasks as the message really has parts.

If the message is simple, or each of its steps depends on the one before, return an empty list."""

SUBTASKS = {"subtasks": ["One self-contained instruction"]}

WORK = """\
You are doing one part of the answer to this message. Others are doing the rest at the same time.

{message}

{subtask}

Do your sub-task only, in full. Your result goes to an editor, not to the user, so give the specifics, \
your assumptions and any doubts, with no introduction or closing."""

COMBINE = """\
This message was split into sub-tasks, and their results are below.

{message}

{results}

Answer the message from these results. The user has not seen them, so carry over every detail that \
matters. Remove overlap, settle contradictions, and draw the conclusion that only the whole picture \
allows. If a sub-task failed or the results miss a part of the message, cover that part yourself as \
far as you can, and say that you did. Follow any language, format or length that the message asks for."""


async def decompose(turn: Turn) -> None:
    started = time.perf_counter()
    message = tagged("message", turn.prompt)
    turn.show("Decomposing prompt into sub-tasks...")
    split, probe = await timed(
        turn.chief.ask(SPLIT.format(message=message, most=MOST_SUBTASKS), schema_of(SUBTASKS))
    )
    distinct = list(dict.fromkeys(filter(None, map(str.strip, split["subtasks"]))))
    steps = [Step(title) for title in turn.at_most(MOST_SUBTASKS, distinct, "sub-tasks")]
    if len(steps) < 2:
        return turn.show("Prompt cannot be meaningfully decomposed. Running normally.")
    turn.show(f"Decomposed into {len(steps)} sub-tasks:")
    for number, step in enumerate(steps, 1):
        step.assignee = f"Sub-task {number}"
        turn.show(f"  {number}. {shorten(step.title, 200)}")

    async def work(step: Step) -> None:
        async with plan.doing(step):
            brief = WORK.format(message=message, subtask=tagged("your_sub_task", step.title))
            step.result = await turn.new_robot(step.assignee).ask(brief)

    async with Plan(turn.session, "decompose", turn.prompt, steps) as plan:
        parts, together = await timed(turn.settle(map(work, steps)))
    turn.carry_on([step.assignee for step in steps], parts)

    turn.show("Synthesizing results...")
    results = (
        tagged(
            "result",
            step.result or part.partial,
            sub_task=step.title,
            state="FAILED" if part.error else "done",
        )
        for step, part in zip(steps, parts, strict=True)
    )
    brief = COMBINE.format(message=message, results="\n\n".join(results))
    _, synthesis = await timed(turn.answer(await as_judge(turn.chief), brief, final=True))
    turn.show(_timings(probe, parts, together, synthesis, time.perf_counter() - started))


def _timings(
    probe: float, parts: list[Outcome[None]], together: float, synthesis: float, total: float
) -> str:
    serial = sum(part.seconds for part in parts)
    return "\n".join(
        [
            "\nBenchmark:",
            f"  Decompose probe : {probe:.2f}s",
            *(
                f"  Sub-task {n}      : {p.seconds:.2f}s{' (failed)' * bool(p.error)}"
                for n, p in enumerate(parts, 1)
            ),
            f"  Synthesis       : {synthesis:.2f}s",
            f"  {'─' * 41}",
            f"  Sub-tasks serial est. : {serial:.2f}s  (sum of sub-task times)",
            f"  Sub-tasks concurrent  : {together:.2f}s  ({serial / together:.1f}x parallel speedup)",
            f"  Total flow wall time  : {total:.2f}s  (compare against --tokens Time for a normal run)",
        ]
    )


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Split the message into sub-tasks that run at the same time, then combine them"
    return [Mode("decompose", help, decompose, title="Decomposition")]
