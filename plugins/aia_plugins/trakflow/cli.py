"""`aia-tf`: TrakFlow's everyday commands, for people without the Ruby `tf`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from . import listing
from .board import Board
from .output import Result, json_option, plain, reads, writes
from .task import DEPENDENCY_TYPES, STATUSES, TYPES, Dependency, Task

task_id_argument = click.argument("task_id", metavar="ID")
status_option = click.option("-s", "--status", type=click.Choice(STATUSES))
priority_option = click.option("-p", "--priority", type=click.IntRange(0, 4), help="0 is the most urgent.")
type_option = click.option("-t", "--type", type=click.Choice(TYPES))
assignee_option = click.option("-a", "--assignee", metavar="NAME")
description_option = click.option("-d", "--description")
labels_option = click.option("-l", "--label", "labels", multiple=True, help="May be given several times.")
reason_option = click.option("-r", "--reason", default="", help="Goes into the task's notes.")
edge_option = click.option("-t", "--type", type=click.Choice(DEPENDENCY_TYPES), default="blocks")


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
    return board.find(*labels, **equal), listing.entries


@main.command()
@reads
def ready(board: Board) -> Result:
    """List the open tasks that nothing blocks."""
    return board.ready(), listing.ready_list


@main.command()
@reads
def summary(board: Board) -> Result:
    """Count the tasks by status."""
    return board.counts(), listing.summary


@main.command()
@reads
@task_id_argument
def show(board: Board, task_id: str) -> Result:
    """Show all about one task."""
    task, labels, edges = board.get(task_id), board.labels(task_id), board.dependencies(task_id)
    return {**plain(task), "labels": labels, "dependencies": edges}, listing.details(board, task)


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
    return board.plans(), partial(listing.entries, if_none="No plans.")


@plan.command("show")
@reads
@task_id_argument
def show_plan(board: Board, task_id: str) -> Result:
    """Show a plan, or any task, with its steps as a tree."""

    def nested(task: Task) -> dict[str, Any]:
        return {**plain(task), "steps": [nested(child) for child in board.children(task.id)]}

    root = board.get(task_id)
    return nested(root), "\n".join([listing.entry(root), *listing.tree(board, root)])


def _one(verb: str, task: Task) -> Result:
    return task, listing.news(verb, task)
