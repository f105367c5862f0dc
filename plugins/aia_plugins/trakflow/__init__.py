"""Tasks and plans, kept in the database of TrakFlow's `tf` command. Nothing starts until it is needed."""

from __future__ import annotations

from aia import (
    Directive,
    Event,
    Listener,
    PlanEnded,
    PlanStarted,
    Session,
    Setting,
    StepAdded,
    StepEnded,
    StepStarted,
    Tool,
    ToolSource,
    hookimpl,
)

PlanEvent = PlanStarted | StepAdded | StepStarted | StepEnded | PlanEnded

# A record holds prompts and answers, so `--no-save` covers those that were not asked for.
RECORDED_IF = {"pipeline": "flags.track_pipeline", "spawn": "flags.save", "delegate": "flags.save"}


async def list_tasks(session: Session, args: str) -> None:
    from . import directives

    await directives.list_tasks(session, args)


async def create_task(session: Session, args: str) -> None:
    from . import directives

    await directives.create_task(session, args)


async def create_from_description(session: Session, args: str) -> None:
    from . import directives

    await directives.create_from_description(session, args)


def record(session: Session, event: PlanEvent) -> None:
    if event.plan.kind in RECORDED_IF and session.settings[RECORDED_IF[event.plan.kind]]:
        from .recorder import recorder_of

        recorder_of(session).hear(event)


async def name_leftovers(session: Session, event: Event) -> None:
    from .leftovers import name_leftovers

    await name_leftovers(session, event)


def task_board(session: Session) -> list[Tool]:
    from .tool import TASK_BOARD

    return [TASK_BOARD]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "tasks",
            "List the tasks that are ready, or count all tasks by status",
            list_tasks,
            aliases=("tf",),
            usage="[summary]",
            complete=lambda session: ["summary"],
        ),
        Directive("task", "Create a task", create_task, usage="TITLE"),
        Directive("plan", "Create a task from a description", create_from_description, usage="DESCRIPTION"),
    ]


@hookimpl
def aia_options() -> list[Setting]:
    help = "Record each pipeline run as a TrakFlow plan, with a step for each prompt"
    return [Setting("flags.track_pipeline", bool, False, help, flags=("--track-pipeline",))]


@hookimpl
def aia_listeners() -> list[Listener]:
    events = (PlanStarted, StepAdded, StepStarted, StepEnded, PlanEnded)
    return [*(Listener(event, record) for event in events), Listener("chat.deleted", name_leftovers)]


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("task_board", task_board, on_request=True)]
