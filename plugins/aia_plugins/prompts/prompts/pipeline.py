"""Runs prompts one after another. All that can be checked is checked before the first request."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from aia import AiaError, Document, Expander, Material, Plan, Session, Step, did_you_mean

from .library import load

_SETTINGS = {
    "shell": "flags.shell",
    "erb": "flags.erb",
    "model": "models",
    "models": "models",
    "temperature": "llm.temperature",
    "top_p": "llm.top_p",
    "max_tokens": "llm.max_tokens",
}
_STRUCTURE = ("parameters", "next", "pipeline", "config")
_ABOUT = ("name", "title", "description", "author", "version", "tags", "category")


class Prompt(NamedTuple):
    name: str
    document: Document


class _Unanswered(AiaError):
    """A failure that the turn has reported already."""


async def run(session: Session, names: list[str], material: Material) -> None:
    prompts = _lay_out(session, names)
    for prompt in prompts:
        with _front_matter(session, prompt.document):
            if prompt.document.meta.get("model"):
                await session.check_crew()
    expander = session.service(Expander)
    documents = [prompt.document for prompt in prompts]
    parameters = await expander.parameters(session, documents) if expander else {}
    title = " -> ".join(prompt.name for prompt in prompts)
    place = ""
    try:
        async with Plan(session, "pipeline", title, [Step(prompt.name) for prompt in prompts]) as plan:
            for number, (prompt, step) in enumerate(zip(prompts, plan.steps, strict=False), 1):
                place = f"{number}/{len(prompts)}: {prompt.name}"
                if len(prompts) > 1:
                    session.notice(f"Step {place}")
                async with plan.doing(step):
                    step.result = await _send(session, prompt, parameters, material, alone=len(prompts) == 1)
                material = Material()
    except AiaError as error:
        reported = isinstance(error, _Unanswered)
        if len(prompts) > 1:
            raise AiaError(
                f"The pipeline stopped at step {place}." + ("" if reported else f" {error}")
            ) from error
        if not reported:
            raise


async def _send(
    session: Session, prompt: Prompt, parameters: Mapping[str, Any], material: Material, *, alone: bool
) -> str:
    expander, document = session.service(Expander), prompt.document
    with _front_matter(session, document):
        text = await expander.expand_document(session, document, parameters) if expander else document.body
        message = "\n\n".join(part for part in (text.strip("\n"), material.text) if part.strip())
        if not message and not material.attachments:
            # A step may be all directives, such as `/clear`.
            if alone and not session.settings["flags.chat"]:
                raise AiaError(f"{document.path} has no text to send.")
            session.notice(f"{document.path} has no text to send.")
            return ""
        await session.check_crew()
        turn = await session.send(message, material.attachments)
    if turn.error:
        raise _Unanswered(turn.error)
    return turn.text


def _lay_out(session: Session, names: list[str]) -> list[Prompt]:
    """The prompts in the order that they will run."""
    prompts: list[Prompt] = []
    queue = _load_all(session, names, None, 0)
    while queue:
        prompt = queue.pop(0)
        if followers := _followers(prompt.document):
            # Such a prompt always leads to the same steps, so to meet it twice is to meet it for ever.
            paths = [earlier.document.path for earlier in prompts]
            if prompt.document.path in paths:
                cycle = [*prompts[paths.index(prompt.document.path) :], prompt]
                raise AiaError(f"Pipeline cycle: {' -> '.join(each.name for each in cycle)}.")
            if dropped := [each.name for each in queue if each.name not in followers]:
                session.notice(f"{prompt.name} names its own next steps, in place of {', '.join(dropped)}.")
            queue = _load_all(session, followers, prompt.document, len(prompts) + 1)
        prompts.append(prompt)
    return prompts


def _load_all(session: Session, names: list[str], named_by: Document | None, before: int) -> list[Prompt]:
    if before + len(names) > (limit := session.settings["limits.pipeline_steps"]):
        raise AiaError(
            f"The pipeline has more than {limit} steps. The setting limits.pipeline_steps raises this."
        )
    return [Prompt(name, load(session, name, named_by)) for name in names]


def _followers(document: Document) -> list[str]:
    following, pipeline = document.meta.get("next"), document.meta.get("pipeline")
    if following and pipeline:
        raise AiaError(f"{document.path}: the front matter has both `next` and `pipeline`. Keep one.")
    names = following or pipeline or []
    if not isinstance(names, list):
        names = names.split(",") if isinstance(names, str) else [names]
    if any(isinstance(name, list | dict) for name in names):
        raise AiaError(f"{document.path}: `next` and `pipeline` take prompt ids.")
    return [str(name).strip() for name in names if str(name).strip()]


@contextmanager
def _front_matter(session: Session, document: Document) -> Iterator[None]:
    """Applies the prompt's settings for the block."""
    config = document.meta.get("config") or {}
    if not isinstance(config, dict):
        raise AiaError(f"{document.path}: `config` takes indented lines of the form `key: value`.")
    tree = {str(key): value for key, value in config.items()}
    known = (*_SETTINGS, *_STRUCTURE, *_ABOUT)
    for key, value in document.meta.items():
        if key not in known:
            hint = did_you_mean(key, known) or " Settings go under `config`."
            session.warn_once(f"{document.path}: Unknown front matter key '{key}'.{hint}")
        elif _SETTINGS.get(key) in session.settings.declared:
            tree[_SETTINGS[key]] = value
    with ExitStack() as stack:
        try:
            warnings = stack.enter_context(session.settings.front_matter(tree))
        except AiaError as error:
            raise AiaError(f"{document.path}: {error}") from error
        for warning in warnings:
            session.warn_once(f"{document.path}: {warning}")
        yield
