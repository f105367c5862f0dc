"""/delegate: the chief plans steps and assigns them, and the crew works through them in order."""

from __future__ import annotations

from aia import Mode, Plan, Step, Turn, counted, hookimpl, schema_of, shorten, tagged

MOST_STEPS = 10

ASSIGN = """\
You lead this crew:

{crew}

Plan how the crew will carry out this request. Do not carry it out yourself yet.

{request}

The steps run in order, and each assignee sees the request and the results of all earlier steps. \
Use as few steps as do the job well, and at most {most}. Give each step to the member whose model \
and instructions suit it best, by exact name; have work reviewed by someone other than its author. \
Say in each step's instructions what it must produce. The last step must produce what the user asked for."""

STEPS = {
    "steps": [
        {
            "title": "What the step does, in a few words",
            "assignee": "A crew member's name",
            "instructions": "What the step must produce",
        }
    ]
}

WORK = """\
You are {name}. Your crew is working through a plan for this request.

{request}

{plan}

{earlier}

Do step {number}, "{title}", and no other. {instructions}

Build on the earlier results. Reply with the finished work itself, not with a description of it: \
the user and the later steps see only what you write."""


async def delegate(turn: Turn) -> None:
    if len(turn.crew) < 2:
        return turn.show("Delegation needs at least two robots (see /add_recruit). Running normally.")
    turn.show(f"{turn.chief.name} analyzing and delegating...")
    request = tagged("request", turn.prompt)
    reply = await turn.chief.ask(
        ASSIGN.format(crew=_roster(turn), request=request, most=MOST_STEPS), schema_of(STEPS)
    )
    tasks = turn.at_most(MOST_STEPS, [task for task in reply["steps"] if task["title"].strip()], "steps")
    if not tasks:
        return turn.show(f"{turn.chief.name} found nothing to delegate. Running normally.")
    by_name = {robot.name.lower(): robot for robot in turn.crew}
    robots = [by_name.get(task["assignee"].strip(" @").lower(), turn.chief) for task in tasks]
    steps = [
        Step(" ".join(task["title"].split()), robot.name) for task, robot in zip(tasks, robots, strict=True)
    ]
    outline = "\n".join(f"  {n}. {step.title} -> {step.assignee}" for n, step in enumerate(steps, 1))
    turn.show(f"Plan with {counted(len(steps), 'task')}:\n{outline}")

    results: list[str] = []
    async with Plan(turn.session, "delegate", turn.prompt, steps) as plan:
        for number, (step, robot, task) in enumerate(zip(steps, robots, tasks, strict=True), 1):
            turn.show(f"  {robot.name}: {shorten(step.title, 200)}...")
            brief = WORK.format(
                name=robot.name,
                request=request,
                plan=tagged("plan", outline),
                earlier="\n\n".join(results) or "There are no results yet.",
                number=number,
                title=step.title,
                instructions=task["instructions"],
            )
            async with plan.doing(step):
                step.result = await turn.answer(
                    robot, brief, heading=f"### Step {number}: {step.title} ({robot.name})"
                )
            results.append(tagged("result", step.result, step=number, by=robot.name))


def _roster(turn: Turn) -> str:
    lines = []
    for member in (robot.member for robot in turn.crew):
        runs_on = ", ".join(filter(None, (member.model, member.role)))
        lines.append(f"- {member.name} ({runs_on}) {shorten(member.about, 300)}".rstrip())
    return "\n".join(lines)


@hookimpl
def aia_modes() -> list[Mode]:
    help = "Have the chief plan steps and hand them to the crew, in order"
    return [Mode("delegate", help, delegate, ("del",), title="Delegation")]
