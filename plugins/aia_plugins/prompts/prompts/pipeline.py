"""Runs prompts one after another. All that can be checked is checked before the first request."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from aia import AiaError, Document, Expander, Material, Plan, Session, Step, Turn, did_you_mean, joined

from .library import description, load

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


class _File(NamedTuple):
    name: str
    document: Document


class _Unanswered(AiaError):
    """A failure that the turn has reported already."""

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn.error)
        self.turn = turn


async def run(session: Session, names: list[str], material: Material) -> None:
    pipeline = Pipeline(session, names)
    await pipeline.check(session)
    expander = session.service(Expander)
    values = await expander.parameters(session, pipeline.documents) if expander else {}
    await pipeline.run(session, values, material)


class Pipeline:
    """Prompts in the order that they will run. One alone is a pipeline of one step."""

    def __init__(self, session: Session, names: list[str]) -> None:
        self._files = _lay_out(session, names)
        self.name = " -> ".join(file.name for file in self._files)
        self.documents: Sequence[Document] = [file.document for file in self._files]
        self.description = description(self.documents[0])
        self.parameters: Mapping[str, Any] = _parameters(self.documents)

    def applied(self, session: Session) -> AbstractContextManager[None]:
        return _front_matter(session, self.documents[0])

    async def check(self, session: Session) -> None:
        for document in self.documents:
            with _front_matter(session, document):
                if session.settings.source("models") == "front matter":
                    await session.check_crew()

    async def render(self, session: Session, values: Mapping[str, Any]) -> str:
        with self.applied(session):
            return await _text(session, self.documents[0], values)

    async def run(self, session: Session, values: Mapping[str, Any], material: Material) -> Turn | None:
        several = len(self._files) > 1
        last_turn = None
        place = ""
        try:
            async with Plan(
                session, "pipeline", self.name, [Step(file.name) for file in self._files]
            ) as plan:
                for number, (file, step) in enumerate(zip(self._files, plan.steps, strict=False), 1):
                    place = f"{number}/{len(self._files)}: {file.name}"
                    if several:
                        session.notice(f"Step {place}")
                    async with plan.doing(step):
                        turn = await self._send(session, file.document, values, material)
                        step.result = turn.text if turn else ""
                    last_turn = turn or last_turn
                    material = Material()
        except _Unanswered as failure:
            if several:
                session.report(AiaError(f"The pipeline stopped at step {place}."))
            return failure.turn
        except AiaError as error:
            if several:
                raise AiaError(f"The pipeline stopped at step {place}. {error}") from error
            raise
        return last_turn

    async def _send(
        self, session: Session, document: Document, values: Mapping[str, Any], material: Material
    ) -> Turn | None:
        with _front_matter(session, document):
            message = joined([Material(await _text(session, document, values)), material])
            if message == Material():
                # A step may be all directives, such as `/clear`.
                if len(self._files) == 1 and not session.settings["flags.chat"]:
                    raise AiaError(f"{document.path} has no text to send.")
                session.notice(f"{document.path} has no text to send.")
                return None
            await session.check_crew()
            turn = await session.send(message.text, message.attachments)
        if turn.error:
            raise _Unanswered(turn)
        return turn


async def _text(session: Session, document: Document, values: Mapping[str, Any]) -> str:
    expander = session.service(Expander)
    text = await expander.expand_document(session, document, values) if expander else document.body
    return text.strip("\n")


def _parameters(documents: Sequence[Document]) -> dict[str, Any]:
    """A parameter that any step requires is required."""
    defaults: dict[str, Any] = {}
    for document in documents:
        for name, default in document.parameters.items():
            if default is None or name not in defaults:
                defaults[name] = default
    return defaults


def _lay_out(session: Session, names: list[str]) -> list[_File]:
    """The prompts in the order that they will run."""
    prompts: list[_File] = []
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


def _load_all(session: Session, names: list[str], named_by: Document | None, before: int) -> list[_File]:
    if before + len(names) > (limit := session.settings["limits.pipeline_steps"]):
        raise AiaError(
            f"The pipeline has more than {limit} steps. The setting limits.pipeline_steps raises this."
        )
    return [_File(name, load(session, name, named_by)) for name in names]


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
            warnings = stack.enter_context(session.settings.front_matter(tree, document.path.parent))
        except AiaError as error:
            raise AiaError(f"{document.path}: {error}") from error
        for warning in warnings:
            session.warn_once(f"{document.path}: {warning}")
        yield
