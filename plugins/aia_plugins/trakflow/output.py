"""Runs a command of `aia-tf` in a transaction, and prints its result as text or JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import click

from aia import AiaError, printable

from .task import Dependency, Task
from .tracker import mark_project, open_board

Result = tuple[Any, Callable[[Any], str] | str]
"""A command's data for `--json`, and its text or a function that makes that from the data."""

json_option = click.option("-j", "--json", "as_json", is_flag=True, help="Print JSON.")


def on_board(*, write: bool) -> Callable[[Callable[..., Result]], Callable[..., None]]:
    """Run a command in one transaction, and print its result once that is safely over."""

    def decorate(command: Callable[..., Result]) -> Callable[..., None]:
        @json_option
        @wraps(command)
        def run(as_json: bool, **options: Any) -> None:
            as_json = as_json or click.get_current_context().find_root().params["as_json"]
            given = {name: value for name, value in options.items() if value is not None}
            try:
                with open_board(write=write) as board:
                    data, text = command(board, **given)
                    if as_json:
                        output = json.dumps(plain(data))
                    else:
                        output = printable(text(data) if callable(text) else text)
            except AiaError as error:
                raise click.ClickException(printable(str(error))) from error
            if write:
                mark_project()
            click.echo(output)

        return run

    return decorate


reads = on_board(write=False)
writes = on_board(write=True)


def plain(data: Any) -> Any:
    """Rows as JSON objects; left alone, they would become arrays."""
    match data:
        case Task():
            return data._asdict() | {"plan": bool(data.plan), "ephemeral": bool(data.ephemeral)}
        case Dependency():
            return data._asdict()
        case list() | Iterator():
            return [plain(item) for item in data]
        case dict():
            return {key: plain(value) for key, value in data.items()}
    return data
