"""One prompt of an agent. It spans several of AIA's requests, since each call of a tool ends one."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from aia import (
    Chunk,
    Cost,
    Finish,
    PlanUse,
    ProviderError,
    Reasoning,
    Request,
    Session,
    ToolCall,
    Transcript,
    Usage,
    shorten,
)

from .agent import Agent, Json
from .recipes import found

_SECONDS_FOR_WORDS = 0.25
_SECONDS_FOR_RESULTS = 300
"""A waiting agent may keep asking its model, and by then its cache is gone, so a new start is cheaper."""
_MOST_OWN_ROUNDS = 25
"""In a row. AIA's limits on rounds and cost see none of them, and each spends the user's plan or key."""
_READS_OR_ACTS = ("read", "search", "fetch", "edit", "delete", "move", "execute")
_CUT_SHORT = {
    "max_tokens": Finish("reached its token limit", limit="tokens"),
    "max_turn_requests": Finish("reached its limit on requests", limit="rounds"),
    "refusal": Finish("refused to go on", limit="filter"),
}


class _Retry(NamedTuple):
    reason: str


class _Words(NamedTuple):
    text: str
    message_id: str | None


class _End:
    """The prompt is over."""


class Run:
    """Reads what the agent says. `on_end` frees the agent, and is told whether it is still sound."""

    def __init__(
        self, session: Session, agent: Agent, blocks: list[Json], on_end: Callable[[Run, bool], None]
    ) -> None:
        self.call_ids: set[str] = set()
        self.is_waiting = False
        """Whether it has passed calls on, and waits for the request with their results."""
        self.is_over = False
        self.failure: ProviderError | None = None
        self._session = session
        self._agent = agent
        self._loan = agent.loan
        self._on_end = on_end
        self._events: asyncio.Queue[Any] = asyncio.Queue()
        self._answered: Transcript = ()
        self._awaited: set[str] = set()
        self._allowed: set[str] = set()
        """The agent's own ids for the calls that it may make."""
        self._announced = asyncio.Event()
        self._failures_passed_on = 0
        self._own_rounds = 0
        self._error_text: list[str] | None = None
        self._dollars: float | None = None
        self._patience: asyncio.TimerHandle | None = None
        agent.hearer = self
        if self._loan:
            self._loan.on_call = self._events.put_nowait
        self.prompt = asyncio.create_task(agent.prompt(blocks))
        self.prompt.add_done_callback(self._prompt_ended)

    def end(self, *, is_sound: bool = True) -> None:
        if not self.is_over:
            self.is_over = True
            self._agent.hearer = None
            if self._patience:
                self._patience.cancel()
            self._on_end(self, is_sound)

    # What AIA asks of it

    def take_results(self, messages: Transcript) -> bool:
        """Passes them to the agent, if they are all that the conversation has gained. Returns whether."""
        known = len(self._answered)
        results = messages[known + 1 :]
        held = self._loan.held if self._loan else {}
        if (
            self.is_over
            or self.prompt.done()
            or {result.call_id for result in results} != self._awaited
            or any(held[call_id].done() for call_id in self._awaited)
            or messages[:known] != self._answered
        ):
            return False
        assert self._loan and self._patience
        self._patience.cancel()
        self.is_waiting = False
        self._own_rounds = -len(results)  # a result of AIA's may bring the same sign
        for result in results:
            self._failures_passed_on += bool(result.error)
            self._loan.answer(result)
        return True

    async def reply(self, request: Request) -> AsyncIterator[Chunk]:
        """All that the agent says up to its next calls, or to its end."""
        name = request.model.name
        calls: list[ToolCall] = []
        last: _Words | None = None
        retries = 0
        while not (calls and self._events.empty()):
            event = await self._events.get()
            if self.failure:
                raise self.failure
            if isinstance(event, _End):
                if calls:  # it did not wait for them, so a new session will read their results
                    break
                for chunk in self._ending(name):
                    yield chunk
                return
            if isinstance(event, ToolCall):
                calls.append(event)
                self.call_ids.add(event.id)
                await self._words_before_calls()
            elif isinstance(event, _Retry):
                retries += 1
                self._check_retry(name, event.reason, retries, has_text=last is not None)
            elif isinstance(event, _Words):
                yield f"\n\n{event.text}" if last and last.message_id != event.message_id else event.text
                last = event
            else:
                yield event
        self._answered = request.messages
        self._awaited = {call.id for call in calls}
        # The agent counts a whole prompt at its end, so the last request has the figures for all.
        for chunk in (*calls, Usage(), *self._payment(0.0)):
            yield chunk
        self.is_waiting = True
        self._patience = asyncio.get_running_loop().call_later(_SECONDS_FOR_RESULTS, self.end)

    async def _words_before_calls(self) -> None:
        """A call comes by another way than the words before it, and may overtake them."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_WORDS):
                while len(self._allowed) < len(self.call_ids):
                    self._announced.clear()
                    await self._announced.wait()

    def _check_retry(self, name: str, reason: str, count: int, *, has_text: bool) -> None:
        if has_text:  # it would say all of it again
            raise ProviderError(f"The reply of {name} broke off.")
        if count > self._session.settings["limits.retries"]:
            raise self._agent.failure(reason)
        self._session.notice(f"{name} is trying again: {shorten(reason, 200)}")

    def _ending(self, name: str) -> list[Chunk]:
        result = self.prompt.result()
        if self._error_text is not None:
            raise self._agent.failure("".join(self._error_text))
        chunks = self._payment(self._dollars)
        if usage := result.get("usage"):
            chunks.append(_usage(usage))
        if (reason := result.get("stopReason")) != "end_turn":
            finish = _CUT_SHORT.get(str(reason), Finish("stopped before its end"))
            chunks.append(finish._replace(cut_short=f"{name} {finish.cut_short}."))
        return chunks

    def _payment(self, dollars: float | None) -> list[Chunk]:
        """On a plan an agent may report dollars too, which nobody pays."""
        payer = self._agent.payer
        if payer.get("kind") == "account":
            return [PlanUse(payer.get("label") or "a plan")]
        is_billed = payer.get("kind") == "api_key" and self._agent.launch.recipe.reports_dollars
        return [Cost(dollars)] if is_billed and dollars is not None else []

    # What the agent tells it

    def hear(self, message: Json) -> None:
        recipe = self._agent.launch.recipe
        if not self.is_waiting and found(recipe.own_rounds, message) is not None:
            self._own_rounds += 1
        if self._own_rounds >= _MOST_OWN_ROUNDS:
            self._stop(f"went in circles, with {_MOST_OWN_ROUNDS} calls in a row that reached no tool.")
        elif (reason := found(recipe.retries, message)) is not None:
            self._events.put_nowait(_Retry(reason))
        elif found(recipe.failures, message) is not None:
            self._error_text = self._error_text or []
        else:
            self._events.put_nowait(self._read(message.get("update") or {}))

    def permits(self, call: Json) -> bool:
        """Whether the agent may make the call. If not, the answer has failed and the agent is ended."""
        is_known = call.get("toolCallId") in self._allowed
        if is_known or found(self._agent.launch.recipe.allowed_calls, call) is not None:
            self._allowed.add(call["toolCallId"])
            self._announced.set()
            return True
        what = shorten(str(call.get("title") or call.get("kind") or "unnamed"))
        self._stop(
            f"called a tool of its own ({what}), so its answer was stopped. "
            "An agent may act only through AIA's tools."
        )
        return False

    def _stop(self, deed: str) -> None:
        self._agent.kill()
        self.failure = ProviderError(f"{self._agent.launch.name} {deed}")
        self._events.put_nowait(_End())
        self.end(is_sound=False)

    def _read(self, update: Json) -> object:
        """What an update adds to the reply. '' is only a sign of life."""
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": str(text)}}:
                if self._error_text is not None:
                    self._error_text.append(text)
                elif text:
                    return _Words(text, update.get("messageId"))
            case {"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": str(text)}}:
                return Reasoning(text)
            case {"sessionUpdate": "tool_call", "status": "failed", "kind": kind} if kind in _READS_OR_ACTS:
                self.permits(update)  # a command that failed has run all the same
            case {"sessionUpdate": "tool_call" | "tool_call_update", "status": "failed"}:
                self._note_failed_call(update.get("toolCallId"))
            case {"sessionUpdate": "tool_call"} if update.get("kind") != "think":
                self.permits(update)
            case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": amount}}:
                self._dollars = float(amount)
            case {"sessionUpdate": "notice", "severity": "warning" | "error", "title": str(title)}:
                self._session.warn_once(f"{self._agent.launch.name}: {title}")
        return ""

    def _note_failed_call(self, call_id: object) -> None:
        """An agent that tires of waiting tells its model that the call failed, while AIA may yet make it."""
        if call_id not in self._allowed:
            return
        if self._failures_passed_on:
            self._failures_passed_on -= 1
        elif self.is_waiting:
            self.end()  # the next request starts anew, with the true result

    def _prompt_ended(self, prompt: asyncio.Task[Json]) -> None:
        if not prompt.cancelled():
            prompt.exception()  # after a cancel, nobody reads it
        self._events.put_nowait(_End())


def _usage(given: Json) -> Usage:
    """Agents differ on whether the cache's tokens are part of the input, so the total decides."""
    fresh, output, read, written, thought, total = (
        int(given.get(f"{part}Tokens") or 0)
        for part in ("input", "output", "cachedRead", "cachedWrite", "thought", "total")
    )
    total = max(total, fresh + output)
    whole_input = min(fresh + read + written, total - output)
    return Usage(whole_input, total - whole_input, read, written, thought)
