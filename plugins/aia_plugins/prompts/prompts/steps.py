"""The order of a pipeline's steps, from the command line, front matter, and `/next` or `/pipeline` lines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from aia import AiaError, Document, Session, code_blocks

from .library import load

_COMMENT_OR_LINE = r"(?m)<!--(?s:.*?)(?:-->|\Z)|^ {0,3}/(?i:next|pipeline)[ \t]++([^\n]*+)"


class File(NamedTuple):
    """A step's prompt."""

    name: str
    document: Document


def load_all(session: Session, names: Sequence[str], named_by: Document | None = None) -> list[File]:
    _check_length(session, len(names))
    return [File(name, load(session, name, named_by)) for name in names]


def lay_out(session: Session, queue: Sequence[File], done: Sequence[File] = ()) -> list[File]:
    """The prompts in the order that they will run, as far as their files tell."""
    files = list(done)
    queue = list(queue)
    _check_length(session, len(files) + len(queue))
    while queue:
        file = queue.pop(0)
        if names := followers(file.document):
            _refuse_cycle(files, file)
            _check_length(session, len(files) + 1 + len(names))
            queue = replace_queue(session, file, names, queue)
        files.append(file)
    return files


def replace_queue(session: Session, file: File, names: list[str], queue: Sequence[File]) -> list[File]:
    if dropped := [each.name for each in queue if each.name not in names]:
        session.notice(f"{file.name} names its own next steps, in place of {', '.join(dropped)}.")
    return load_all(session, names, file.document)


def followers(document: Document) -> list[str]:
    """The steps that a prompt is sure to name."""
    if named := _in_lines(document.body):
        return named
    following = document.meta.get("next")
    pipeline = document.meta.get("pipeline")
    if following and pipeline:
        raise AiaError(f"{document.path}: the front matter has both `next` and `pipeline`. Keep one.")
    names = following or pipeline or []
    if not isinstance(names, list):
        names = names.split(",") if isinstance(names, str) else [names]
    if any(isinstance(name, list | dict) for name in names):
        raise AiaError(f"{document.path}: `next` and `pipeline` take prompt ids.")
    return [str(name).strip() for name in names if str(name).strip()]


def ids_in(text: str) -> list[str]:
    """The ids after `/next` or `/pipeline`. The Ruby AIA also takes `= a b`."""
    text = text.strip().removeprefix("=")
    return [name.strip() for name in text.split("," if "," in text else None) if name.strip()]


def _in_lines(body: str) -> list[str]:
    """The steps that a prompt's `/next` and `/pipeline` lines name, unless a tag or command decides them."""
    if not re.search(r"(?i)/(next|pipeline)", body) or re.search("<%(?!=)", body):
        return []
    prose = []
    position = 0
    for block in code_blocks(body):
        prose.append(body[position : block.start])
        position = block.end
    lines = " , ".join(
        ",".join(ids_in(line)) for line in re.findall(_COMMENT_OR_LINE, "".join(prose) + body[position:])
    )
    return [] if re.search("[<$]", lines) else ids_in(lines + ",")


def _refuse_cycle(files: list[File], file: File) -> None:
    """Raises if a prompt whose next steps are fixed comes twice, since it would repeat for ever."""
    paths = [earlier.document.path for earlier in files]
    if file.document.path in paths:
        cycle = [*files[paths.index(file.document.path) :], file]
        raise AiaError(f"Pipeline cycle: {' -> '.join(each.name for each in cycle)}.")


def _check_length(session: Session, steps: int) -> None:
    if steps > (limit := session.settings["limits.pipeline_steps"]):
        raise AiaError(
            f"The pipeline has more than {limit} steps. The setting limits.pipeline_steps raises this."
        )
