"""The agents that run. Each is kept for the next answer, and their number is bounded."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from aia import ProviderError, in_thread, stop

from .agent import Agent, Wish
from .launching import Launch

if TYPE_CHECKING:
    from .lending import Lender

_SECONDS_TO_OPEN = 60
_SECONDS_TO_STOP = 3
_MOST_LEFT_OPEN = 10


class Slot:
    """Room for one agent. Its steps run in the background, one after the other, so no cancel cuts one."""

    def __init__(self, pool: Pool) -> None:
        self.is_taken = False
        self.launch: Launch | None = None
        """That of its agent, once its steps are done."""
        self._pool = pool
        self._agent: Agent | None = None
        self._steps: list[asyncio.Task[Any]] = []
        self._opening: tuple[Wish, asyncio.Task[Agent]] | None = None

    def is_ready_for(self, launch: Launch, wish: Wish) -> bool:
        """Whether it has an unused session for them, or is opening one."""
        if not (self._opening and self.launch == launch and self._opening[0].suits(wish)):
            return False
        opened = self._opening[1]
        return not opened.done() or (not opened.exception() and opened.result().is_alive)

    def get_ready(self, launch: Launch, wish: Wish) -> asyncio.Task[Agent]:
        if not (self._opening and self.is_ready_for(launch, wish)):
            self.launch = launch
            self._opening = wish, self._then(self._open(launch, wish))
        return self._opening[1]

    async def opened(self, launch: Launch, wish: Wish) -> Agent:
        """Its agent, with a new session."""
        agent = await asyncio.shield(self.get_ready(launch, wish))
        self._opening = None
        return agent

    def finish(self, prompt: asyncio.Task[Any], *, is_sound: bool) -> None:
        """Ends the prompt and its session. An agent that has failed, or does not stop, is ended too."""
        self._then(self._finish(prompt) if is_sound else self._end_agent())

    async def aclose(self) -> None:
        await stop(self._steps)
        await self._end_agent()

    def _then(self, step: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._steps = [each for each in self._steps if not each.done()]
        earlier = list(self._steps)

        async def in_its_turn() -> Any:
            if earlier:
                await asyncio.wait(earlier)
            return await step

        def tidy(task: asyncio.Task[Any]) -> None:
            step.close()  # it may never have begun
            if not task.cancelled():
                task.exception()  # a session that was opened ahead may have nobody to hear of it

        task = asyncio.create_task(in_its_turn())
        task.add_done_callback(tidy)
        self._steps.append(task)
        return task

    async def _open(self, launch: Launch, wish: Wish) -> Agent:
        await self._close_session()
        agent = self._agent
        if agent and not (agent.launch == launch and agent.is_alive and agent.left_open < _MOST_LEFT_OPEN):
            await self._end_agent()
        if wish.tools:
            self._pool.load_lender()
        try:
            async with asyncio.timeout(_SECONDS_TO_OPEN):
                if not self._agent:
                    self._agent = Agent(launch)
                    await self._agent.start()
                await self._agent.open_session(wish, await self._pool.lender() if wish.tools else None)
        except Exception as error:
            await self._end_agent()
            if isinstance(error, TimeoutError):
                raise ProviderError(f"{launch.name} did not start within {_SECONDS_TO_OPEN} s.") from None
            raise
        return self._agent

    async def _finish(self, prompt: asyncio.Task[Any]) -> None:
        if self._agent and not prompt.done():
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_STOP):
                    await self._agent.cancel()
                    await asyncio.wait([prompt])
        await (self._close_session() if prompt.done() else self._end_agent())

    async def _close_session(self) -> None:
        if self._agent:
            try:
                await asyncio.wait_for(self._agent.close_session(), _SECONDS_TO_STOP)
            except (ProviderError, TimeoutError):
                await self._end_agent()

    async def _end_agent(self) -> None:
        agent = self._agent
        self._agent = None
        if agent:
            await agent.aclose()


class Pool:
    """The slots, and the server that lends tools to all of them."""

    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.freed = asyncio.Event()
        self._loading: asyncio.Task[Any] | None = None
        self._lender: Lender | None = None

    def take(self, launch: Launch, wish: Wish, limit: int) -> Slot | None:
        """The free slot that will be ready soonest, if there is one."""
        free = [slot for slot in self.slots if not slot.is_taken]
        if len(self.slots) - len(free) >= limit:
            return None
        slot = next((each for each in free if each.is_ready_for(launch, wish)), None)
        slot = slot or next((each for each in free if each.launch == launch), None)
        slot = slot or (self.new_slot() if len(self.slots) < limit else free[0])
        slot.is_taken = True
        return slot

    def new_slot(self) -> Slot:
        self.slots.append(Slot(self))
        return self.slots[-1]

    def give_back(self, slot: Slot) -> None:
        slot.is_taken = False
        self.slots.append(self.slots.pop(self.slots.index(slot)))  # the longest unused is replaced first
        self.freed.set()
        self.freed.clear()

    def load_lender(self) -> asyncio.Task[Any]:
        """Imports the MCP SDK beside an agent's start, and only for tools."""
        if not self._loading:
            self._loading = asyncio.create_task(in_thread(importlib.import_module, f"{__package__}.lending"))
        return self._loading

    async def lender(self) -> Lender:
        lending = await asyncio.shield(self.load_lender())
        self._lender = self._lender or lending.Lender()
        return self._lender

    async def aclose(self) -> None:
        await asyncio.gather(*(each.aclose() for each in (*self.slots, self._lender) if each))
