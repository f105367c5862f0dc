"""`aia-tf`: TrakFlow's everyday commands, for people without the Ruby `tf`."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from aia import AiaError, printable

from . import listing
from .board import Board
from .task import DEPENDENCY_TYPES, STATUSES, TYPES, Dependency, Task
from .tracker import mark_project, open_board, project

Result = tuple[Any, str]
"""What a command found or did: as data for `--json`, and as text."""

json_option = click.option("-j", "--json", "as_json", is_flag=True, help="Print JSON.")
task_id_argument = click.argument("task_id", metavar="ID")
status_option = click.option("-s", "--status", type=click.Choice(STATUSES))
priority_option = click.option("-p", "--priority", type=click.IntRange(0, 4), help="0 is the most urgent.")
type_option = click.option("-t", "--type", type=click.Choice(TYPES))
assignee_option = click.option("-a", "--assignee", metavar="NAME")
description_option = click.option("-d", "--description")
labels_option = click.option("-l", "--label", "labels", multiple=True, help="May be given several times.")
reason_option = click.option("-r", "--reason", default="", help="Goes into the task's notes.")
edge_option = click.option("-t", "--type", type=click.Choice(DEPENDENCY_TYPES), default="blocks")


def on_board(*, write: bool) -> Callable[[Callable[..., Result]], Callable[..., None]]:
    """Run a command in one transaction, and print its result once that is safely over."""

    def decorate(command: Callable[..., Result]) -> Callable[..., None]:
        @json_option
        @wraps(command)
        def run(as_json: bool, **options: Any) -> None:
            given = {name: value for name, value in options.items() if value is not None}
            try:
                with open_board(write=write) as board:
                    data, text = command(board, **given)
            except AiaError as error:
                raise click.ClickException(printable(str(error))) from error
            if write:
                mark_project()
            if as_json or click.get_current_context().find_root().params["as_json"]:
                click.echo(json.dumps(_plain(data)))
            else:
                click.echo(printable(text))

        return run

    return decorate


reads, writes = on_board(write=False), on_board(write=True)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@json_option
def main(as_json: bool) -> None:
    """View and manage TrakFlow's tasks, in ~/.config/trak_flow/tf.db or the file in TF_DATABASE__PATH."""


@main.command("list")
@reads
@status_option
@priority_option
@type_option
@assignee_option
@labels_option
def list_tasks(board: Board, labels: tuple[str, ...], **equal: object) -> Result:
    """List the tasks that match every filter."""
    return _several(board.find(*labels, **equal), "No tasks.")


@main.command()
@reads
def ready(board: Board) -> Result:
    """List the open tasks that nothing blocks."""
    tasks = board.ready()
    return tasks, listing.ready_list(tasks)


@main.command()
@reads
def summary(board: Board) -> Result:
    """Count the tasks by status."""
    counts = board.counts()
    return counts, listing.summary(counts)


@main.command()
@reads
@task_id_argument
def show(board: Board, task_id: str) -> Result:
    """Show all about one task."""
    task, labels, edges = board.get(task_id), board.labels(task_id), board.dependencies(task_id)
    return {**_plain(task), "labels": labels, "dependencies": edges}, listing.details(board, task)


@main.command()
@writes
@click.argument("title")
@description_option
@priority_option
@type_option
@assignee_option
@labels_option
@click.option(
    "--parent", "parent_id", metavar="ID", help="Make it a child of this task, or a step of this plan."
)
@click.option("--plan", is_flag=True, help="Make it a plan.")
def create(board: Board, labels: tuple[str, ...], **fields: Any) -> Result:
    """Create a task."""
    task = board.add(**fields)
    for name in labels:
        board.label(task.id, name)
    return _one("created", task)


@main.command()
@writes
@task_id_argument
@click.option("--title")
@description_option
@status_option
@priority_option
@type_option
@assignee_option
@click.option("-n", "--note", help="Add a line to the notes.")
def update(board: Board, task_id: str, **changes: Any) -> Result:
    """Change a task. The status tombstone deletes it, and an empty assignee frees it."""
    if not changes:
        raise click.UsageError("Give something to change, such as --status or --title.")
    if changes.get("assignee") == "":
        changes["assignee"] = None
    return _one("updated", board.update(task_id, **changes))


@main.command()
@writes
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("-a", "--assignee", metavar="NAME", envvar="USER", default="me", help="By default, $USER.")
def claim(board: Board, assignee: str, task_id: str | None = None) -> Result:
    """Start a ready task: ID, or the most urgent."""
    return _one("claimed", board.claim(assignee, task_id))


@main.command()
@writes
@task_id_argument
@reason_option
def close(board: Board, task_id: str, reason: str) -> Result:
    """Mark a task as completed."""
    return _one("closed", board.mark(task_id, "closed", reason))


@main.command()
@writes
@task_id_argument
@reason_option
def reopen(board: Board, task_id: str, reason: str) -> Result:
    """Make a task open again."""
    return _one("reopened", board.mark(task_id, "open", reason))


@main.group()
def dep() -> None:
    """Add, remove and list dependencies."""


@dep.command("add")
@writes
@click.argument("source")
@click.argument("target")
@edge_option
def add_dependency(board: Board, source: str, target: str, type: str) -> Result:
    """Make TARGET wait for SOURCE, or link them by another type."""
    edge = Dependency(source, target, type)
    board.depend(edge)
    return edge, f"Dependency added: {listing.arrow(edge)}"


@dep.command("remove")
@writes
@click.argument("source")
@click.argument("target")
@edge_option
def remove_dependency(board: Board, source: str, target: str, type: str) -> Result:
    """Remove a dependency."""
    edge = Dependency(source, target, type)
    board.undepend(edge)
    _warn_of_export("dep")
    return edge, f"Dependency removed: {listing.arrow(edge)}"


@dep.command("list")
@reads
@task_id_argument
def list_dependencies(board: Board, task_id: str) -> Result:
    """List a task's dependencies, each as SOURCE -> TARGET."""
    edges = board.dependencies(board.get(task_id).id)
    return edges, "\n".join(map(listing.arrow, edges)) or "No dependencies."


@main.group()
def label() -> None:
    """Add, remove and list labels."""


@label.command("add")
@writes
@task_id_argument
@click.argument("name")
def add_label(board: Board, task_id: str, name: str) -> Result:
    """Put a label on a task."""
    board.label(task_id, name)
    return board.labels(task_id), f"Label added to {task_id}: {name}"


@label.command("remove")
@writes
@task_id_argument
@click.argument("name")
def remove_label(board: Board, task_id: str, name: str) -> Result:
    """Take a label off a task."""
    board.unlabel(task_id, name)
    _warn_of_export("label")
    return board.labels(task_id), f"Label removed from {task_id}: {name}"


@label.command("list")
@reads
@click.argument("task_id", metavar="[ID]", required=False)
def list_labels(board: Board, task_id: str | None = None) -> Result:
    """List a task's labels, or all that are in use."""
    names = board.labels(task_id and board.get(task_id).id)
    return names, "\n".join(names) or "No labels."


@main.group()
def plan() -> None:
    """List plans, and show one as a tree."""


@plan.command("list")
@reads
def list_plans(board: Board) -> Result:
    """List plans and their runs, the newest first."""
    return _several(board.plans(), "No plans.")


@plan.command("show")
@reads
@task_id_argument
def show_plan(board: Board, task_id: str) -> Result:
    """Show a plan, or any task, with its steps as a tree."""

    def nested(task: Task) -> dict[str, Any]:
        return {**_plain(task), "steps": [nested(child) for child in board.children(task.id)]}

    root = board.get(task_id)
    return nested(root), "\n".join([listing.detailed_entry(root), *listing.tree(board, root)])


def _one(verb: str, task: Task) -> Result:
    return task, listing.news(verb, task)


def _several(tasks: list[Task], if_none: str) -> Result:
    return tasks, "\n".join(map(listing.detailed_entry, tasks)) or if_none


def _plain(data: Any) -> Any:
    """Rows as JSON objects; left alone, they would become arrays."""
    match data:
        case Task():
            return data._asdict() | {"plan": bool(data.plan), "ephemeral": bool(data.ephemeral)}
        case Dependency():
            return data._asdict()
        case list():
            return [_plain(item) for item in data]
        case dict():
            return {key: _plain(value) for key, value in data.items()}
    return data


def _warn_of_export(group: str) -> None:
    export = project() / "tasks.jsonl"
    if export.exists():
        notice = (
            f"The Ruby tf restores what {export} holds. If this is in there, run `tf {group} remove` too."
        )
        click.echo(printable(notice), err=True)
