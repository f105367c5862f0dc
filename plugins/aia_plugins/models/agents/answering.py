"""Gives each request to an agent: to the one that waits for its results, or else to a new session.

A new session gets the whole conversation, so undo, steering, summaries and crews need nothing more.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator

from aia import Chunk, MessageAdded, Model, ProviderError, Request, Session, WorkEnded, sign_of_life

from .agent import Agent, Wish
from .launching import Launch, launch_of
from .pool import Pool, Slot
from .prompt import prompt_for
from .run import Run

_SECONDS_OF_STANDSTILL = 10


class Answers:
    """The agents of a session and its children, and the prompts that they are at."""

    def __init__(self) -> None:
        self._pool = Pool()
        self._open: dict[Run, Request] = {}
        """Each with its first request, whose model, tools and system prompt it cannot change."""
        self._of_work: dict[tuple[Session, str, str], Run] = {}

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def warm_up(self, session: Session, model: Model) -> None:
        """Starts an agent, and opens the session that a first message will probably need."""
        launch = launch_of(session, model)
        robot = session.robot(next(each for each in session.crew if each.model == model.name))
        is_alone = len(session.settings["models"]) == 1
        tools = tuple(tool for tool in await session.tools() if is_alone or not tool.exclusive)
        wish = _wish(Request(model, (), tools=tools, extras=robot.extras))
        is_asked = any(slot.is_taken and slot.launch == launch for slot in self._pool.slots)
        if not is_asked and len(self._pool.slots) < _limit(session):
            self._pool.new_slot().get_ready(launch, wish)

    async def reply(self, session: Session, request: Request) -> AsyncGenerator[Chunk, None]:
        run = self._continued(request) or await self._started(session, request)
        try:
            async for chunk in run.reply(request):
                yield chunk
        except ProviderError:
            run.end(is_sound=False)  # a new process will see a new sign-in
            raise
        finally:
            if not (run.is_waiting and request.continues):
                self._drop(run)

    def follow(self, session: Session, event: MessageAdded | WorkEnded) -> None:
        """Frees an agent whose results will never come, as after a cancel."""
        work = (session, event.origin.turn, event.origin.key)
        if isinstance(event, WorkEnded) or event.message.aside:
            if run := self._of_work.pop(work, None):
                self._drop(run)
        elif calls := event.message.tool_calls:
            for run in self._open:
                if calls[0].id in run.call_ids:
                    self._of_work[work] = run

    def _continued(self, request: Request) -> Run | None:
        """The run that this request only adds results to. One whose conversation has changed is ended."""
        call_ids = {message.call_id for message in request.messages}
        for run, first in self._open.items():
            if run.is_waiting and not run.call_ids.isdisjoint(call_ids):
                is_alike = first.system == request.system and _wish(first).suits(_wish(request))
                if is_alike and run.take_results(request.messages):
                    return run
                self._drop(run)
                if run.failure:
                    raise run.failure
                break
        return None

    def _drop(self, run: Run) -> None:
        run.end()
        self._open.pop(run, None)

    async def _started(self, session: Session, request: Request) -> Run:
        launch = launch_of(session, request.model)
        wish = _wish(request)
        slot = await self._slot(session, launch, wish)
        try:
            agent = await slot.opened(launch, wish)
            blocks = prompt_for(request, takes_images=agent.takes_images)
        except BaseException:
            self._pool.give_back(slot)
            raise
        # An editor's thread has its own user. The rows of a batch share one, who needs telling only once.
        watched = session if session.interactive else session.root
        _say_who_pays(watched, agent)
        _say_what_is_ignored(watched, request, agent)

        def free(run: Run, is_sound: bool) -> None:
            slot.finish(run.prompt, is_sound=is_sound)
            if is_sound and watched.interactive:
                slot.get_ready(launch, wish)  # while the user reads and types
            self._pool.give_back(slot)

        run = Run(session, agent, blocks, free)
        self._open[run] = request
        return run

    async def _slot(self, session: Session, launch: Launch, wish: Wish) -> Slot:
        while not (slot := self._pool.take(launch, wish, _limit(session))):
            sign_of_life()
            try:
                await asyncio.wait_for(self._pool.freed.wait(), _SECONDS_OF_STANDSTILL)
            except TimeoutError:
                self._break_standstill()
        return slot

    def _break_standstill(self) -> None:
        """If all agents wait for tools, those may wait for an agent. One gives way, and later starts anew."""
        waiting = [run for run in self._open if run.is_waiting and not run.is_over]
        if waiting and len(waiting) == sum(slot.is_taken for slot in self._pool.slots):
            waiting[-1].end()


def _wish(request: Request) -> Wish:
    return Wish(request.model.id.partition("/")[2], request.extras.get("effort", ""), request.tools)


def _limit(session: Session) -> int:
    return int(session.root.settings["limits.agents_at_once"])


def _say_who_pays(session: Session, agent: Agent) -> None:
    told: set[str] = session.state("agents.payers", set)
    kind = agent.payer.get("kind", "none")
    plan = "your plan, " if kind == "account" else ""
    notice = f"Who pays for {agent.launch.name}: {plan}{agent.payer.get('label', kind)}."
    if kind != "none" and notice not in told:
        told.add(notice)
        session.notice(notice)


def _say_what_is_ignored(session: Session, request: Request, agent: Agent) -> None:
    taken = {"thinking", "effort"} if agent.takes_effort else {"thinking"}
    for name, value in {**request.sampling, **request.extras}.items():
        if name not in taken:
            what = f"the effort {value}" if name == "effort" else name
            session.warn_once(f"{request.model.name} does not take {what}, so that is left out.")
