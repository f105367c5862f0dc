"""Where a prompt comes from decides what it may run: a typed line, a prompt file, or someone else's file."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from aia import AiaError, Document, Line, Session, convert
from aia_plugins.prompts._shared.folders import in_prompts_folder

from . import parameters
from .budget import Budget
from .consent import Consent, OutsideFile, TypedLine, actions
from .rendering import Rendering
from .scanner import SHELL_DIRECTIVES, Scanner

_NEAR_MISS_CHECKS = 100
_TAG = r"<%= *+(\w++)"


class _Context(NamedTuple):
    """What an included file takes over from those that include it."""

    files: tuple[Path, ...]
    budget: Budget
    variables: dict[str, Any]
    shell: bool
    erb: bool


_context: ContextVar[_Context] = ContextVar("expansion")


def _current(session: Session) -> _Context:
    settings = session.settings
    budget = Budget(settings["limits.template_steps"])
    return _context.get(
        _Context((), budget, settings["parameters"], settings["flags.shell"], settings["flags.erb"])
    )


async def expand_line(session: Session, line: Line) -> str:
    context = _current(session)
    rendering = Rendering(session, None, context.variables, context.budget, TypedLine(session, line))
    typed = line.origin != "script"
    rendering.scan(Scanner(line.text, shell=context.shell, erb=context.erb, pasted=line.pasted, typed=typed))
    return await _finish(rendering, context)


async def expand_document(
    session: Session, document: Document, given: Mapping[str, Any], *, trusted: bool = True
) -> str:
    outer = _current(session)
    _check_nesting(session, outer.files, document.path)
    values = await parameters.gather(session, [document], given)
    context = _Context(
        (*outer.files, document.path),
        outer.budget,
        parameters.variables(document, values),
        outer.shell and _allows(session, document, "shell"),
        outer.erb and _allows(session, document, "erb"),
    )
    consent = Consent() if trusted else OutsideFile(session, document.path)
    rendering = Rendering(session, document.path, context.variables, context.budget, consent)
    names = {*context.variables, *rendering.helpers}
    rendering.scan(
        Scanner(
            document.body,
            shell=context.shell,
            erb=context.erb,
            is_directive=_directive_test(session, document, shell=context.shell),
            names=names,
            first_line=document.first_line,
        )
    )
    if context.erb:
        _point_out_idle_tags(session, document, rendering)
    doubtful = [] if trusted else list(actions(session, rendering.pieces))
    if doubtful and not await consent.allows_all(doubtful):
        rendering.disarm()
    rendering.check()
    if context.erb and not rendering.lenient:
        _refuse_parameters_in_commands(document, rendering)
    return (await _finish(rendering, context)).strip("\n")


async def include(session: Session, folder: Path, name: str) -> str:
    if not name:
        raise AiaError("Usage: /include FILE")
    path = folder / os.path.expanduser(name)
    if not os.path.exists(path) and re.fullmatch(r"""'[^']+'|"[^"\\]+"|(?:\\.|[^\s'"\\])+""", name):
        path = folder / os.path.expanduser(shlex.split(name)[0])
    document = session.inputs.document(path)
    return await expand_document(
        session, document, _current(session).variables, trusted=in_prompts_folder(session, path)
    )


async def _finish(rendering: Rendering, context: _Context) -> str:
    token = _context.set(context)
    session = rendering.session
    attachments = session.attachments
    waiting_text = session.waiting_text
    try:
        return await rendering.text()
    except BaseException:
        # What it attached would otherwise go with some later message.
        session.attachments = attachments
        session.waiting_text = waiting_text
        raise
    finally:
        _context.reset(token)


def _check_nesting(session: Session, files: tuple[Path, ...], path: Path) -> None:
    real = [os.path.realpath(file) for file in files]
    if (own := os.path.realpath(path)) in real:
        cycle = " -> ".join(file.name for file in (*files[real.index(own) :], path))
        raise AiaError(f"Include cycle: {cycle}.")
    if len(files) > (depth := session.settings["limits.include_depth"]):
        raise AiaError(
            f"Includes nest more than {depth} levels deep. The setting limits.include_depth raises this."
        )


def _allows(session: Session, document: Document, key: str) -> bool:
    """Whether shell or ERB is on for a file. Its front matter can turn off what the user did not turn on."""
    if document.meta.get(key) is None or session.settings.source(f"flags.{key}") in ("command line", "chat"):
        return True
    try:
        return bool(convert(document.meta[key], bool))
    except ValueError as error:
        raise AiaError(f"{document.path}: bad value for `{key}`: {error}.") from None


def _directive_test(session: Session, document: Document, *, shell: bool) -> Callable[[str, int], bool]:
    known = session.directives
    judged: set[str] = set()

    def is_directive(name: str, line: int) -> bool:
        if name.lower() in SHELL_DIRECTIVES and not shell:
            return False
        if name.lower() in known:
            return True
        # A prompt may well list `/users` or end in `/no_think`, so only a near miss is worth a word.
        if name not in judged and len(judged) < _NEAR_MISS_CHECKS:
            from difflib import get_close_matches

            judged.add(name)
            for near in get_close_matches(name.lower()[:40], known, n=1, cutoff=0.8):
                session.warn_once(
                    f"{document.path}, line {line}: /{name} is sent as text. Did you mean /{near}?"
                )
        return False

    return is_directive


def _refuse_parameters_in_commands(document: Document, rendering: Rendering) -> None:
    """Raises for a tag inside a command, where the shell would get it unexpanded."""
    for piece in rendering.pieces:
        names = re.findall(_TAG, piece.code) if piece.kind == "command" else []
        for name in filter(rendering.variables.__contains__, names):
            raise AiaError(
                f"{document.path}, line {piece.line}: the parameter {name} cannot go inside $(…). "
                "Put the command on a /shell line, which quotes the value."
            )


def _point_out_idle_tags(session: Session, document: Document, rendering: Rendering) -> None:
    """Warns of tags in code, which stay as text here though Ruby's AIA evaluates them."""
    used = set(re.findall(r"\w+", " ".join(piece.code for piece in rendering.pieces if piece.is_tag)))
    unused = rendering.variables.keys() - used
    known = {*document.parameters, *rendering.helpers}
    text = "\n".join(piece.source for piece in rendering.pieces if piece.kind == "text")
    for tag in re.finditer(rf"(?m)(^)?{_TAG}[^%\n]{{0,200}}+%>($)?", text):
        has_its_own_line = tag[1] is not None and tag[3] is not None
        if tag[2] in unused or (has_its_own_line and tag[2] in known):
            session.warn_once(
                f"{document.path}: {tag[0]} is in a code block or backticks, so it stays as written. "
                "For its value, give the tag a block of its own."
            )
            return
