"""Runs prompts one after another. All that can be checked is checked before the first request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from aia import AiaError, Document, Expander, Material, Plan, Session, Step, Turn, joined
from aia_plugins.prompts._shared.library import description

from . import front_matter, named_steps
from .steps import File, followers, lay_out, replace_queue


class _Unanswered(AiaError):
    """A failure that the turn has reported already."""

    def __init__(self, turn: Turn) -> None:
        super().__init__(turn.error)
        self.turn = turn


class Pipeline:
    """Prompts in the order that they will run. One alone is a pipeline of one step."""

    def __init__(self, session: Session, files: Sequence[File]) -> None:
        self._files = lay_out(session, files)
        self.name = " -> ".join(file.name for file in self._files)
        self.documents: Sequence[Document] = [file.document for file in self._files]
        self.description = description(self.documents[0])
        self.parameters: Mapping[str, Any] = _parameters(self.documents)

    def applied(self, session: Session) -> AbstractContextManager[None]:
        return front_matter.applied(session, self.documents[0])

    async def check(self, session: Session) -> None:
        for document in self.documents:
            with front_matter.applied(session, document):
                if session.settings.source("models") == "front matter":
                    await session.check_crew()

    async def render(self, session: Session, values: Mapping[str, Any]) -> str:
        with self.applied(session):
            text, _ = await _expanded(session, self.documents[0], values)
        return text

    async def run(self, session: Session, values: Mapping[str, Any], material: Material) -> Turn | None:
        plan = Plan(session, "pipeline", self.name, [Step(file.name) for file in self._files])
        return await _Run(session, plan, self._files, values).to_the_end(material)


class _Run:
    """One way through a pipeline, which a `/next` that depends on a tag may change."""

    def __init__(self, session: Session, plan: Plan, files: list[File], values: Mapping[str, Any]) -> None:
        self._session = session
        self._plan = plan
        self._files = files
        self._values = values
        self._done = 0

    @property
    def _place(self) -> str:
        return f"{self._done + 1}/{len(self._files)}: {self._files[self._done].name}"

    async def to_the_end(self, material: Material) -> Turn | None:
        last_turn = None
        try:
            async with self._plan:
                while self._done < len(self._files):
                    last_turn = await self._step(material) or last_turn
                    material = Material()
                    self._done += 1
        except _Unanswered as failure:
            if len(self._files) > 1:
                self._session.report(AiaError(f"The pipeline stopped at step {self._place}."))
            return failure.turn
        except AiaError as error:
            if len(self._files) > 1:
                raise AiaError(f"The pipeline stopped at step {self._place}. {error}") from error
            raise
        return last_turn

    async def _step(self, material: Material) -> Turn | None:
        document = self._files[self._done].document
        if len(self._files) > 1:
            self._session.notice(f"Step {self._place}")
        async with self._plan.doing(self._plan.steps[self._done]) as step:
            with front_matter.applied(self._session, document):
                text, named = await _expanded(self._session, document, self._values)
                if named and named != followers(document):
                    await self._go_on_with(named)
                turn = await self._send(document, joined([Material(text), material]))
            step.result = turn.text if turn else ""
        return turn

    async def _go_on_with(self, names: list[str]) -> None:
        """Puts other steps in place of those that are still to come."""
        so_far = self._files[: self._done + 1]
        queue = replace_queue(self._session, so_far[-1], names, self._files[len(so_far) :])
        self._files = lay_out(self._session, queue, so_far)
        del self._plan.steps[len(so_far) :]
        for file in self._files[len(so_far) :]:
            await self._plan.add(Step(file.name))

    async def _send(self, document: Document, message: Material) -> Turn | None:
        session = self._session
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


async def _expanded(session: Session, document: Document, values: Mapping[str, Any]) -> tuple[str, list[str]]:
    """A prompt's text, and the steps that its `/next` and `/pipeline` lines name."""
    expander = session.service(Expander)
    named: list[str] = []
    token = named_steps.set(named)
    try:
        text = await expander.expand_document(session, document, values) if expander else document.body
    finally:
        named_steps.reset(token)
    return text.strip("\n"), named


def _parameters(documents: Sequence[Document]) -> dict[str, Any]:
    """A parameter that any step requires is required."""
    defaults: dict[str, Any] = {}
    for document in documents:
        for name, default in document.parameters.items():
            if default is None or name not in defaults:
                defaults[name] = default
    return defaults
