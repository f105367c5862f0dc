"""Runs many conversations at once, and shows how they go."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from aia import (
    Activity,
    AiaError,
    Approval,
    FileSaver,
    Material,
    Model,
    RequestEnded,
    Screen,
    Session,
    Turn,
    Usage,
    Verdict,
    forget_requests,
    parallel,
    price,
    total_price,
    turn_json,
)

from .pacing import Pacer
from .steps import Steps
from .task import Task

T = TypeVar("T")
Trouble = Literal["notice", "warning", "error"]

_LARGE_RUN = 100
_CHARACTERS_A_TOKEN = 4
_ANSWER_TOKENS = 300
_MOST_MESSAGES = 20
_PASSED_ON: tuple[Trouble, ...] = ("notice", "warning", "error")
_NO_TURN: dict[str, Any] = {
    "answer": None,
    "answers": [],
    "drafts": [],
    "sources": [],
    "error": None,
    "usage": None,
}


class Order(NamedTuple):
    """What to ask for one row."""

    place: str
    """The row's name in a message."""
    task: Task
    values: Mapping[str, Any]
    """For the prompt's parameters."""
    data: Callable[[Session], Material]
    """Reads what follows the prompt."""
    follow: Callable[[Session], None] = lambda conversation: None
    """Is given the row's conversation before it starts."""


class Result(NamedTuple):
    """What came of one row."""

    fields: dict[str, Any]
    """Those of `--json`."""
    turn: Turn | None
    seconds: float

    @property
    def error(self) -> str:
        return self.fields["error"] or ""


class Workload(NamedTuple):
    """Conversations that are still to be had with one crew."""

    models: Sequence[Model]
    conversations: int
    characters: int
    """The length of all their messages."""


class Runner:
    """Works through jobs, as many at once as requests may be, and keeps the count and the cost."""

    def __init__(self, session: Session, total: int, done: int = 0) -> None:
        self.session = session
        self.total = total
        self.done = done
        self.failed = 0
        self.dollars: float | None = 0.0
        """What this run has spent, or `None` if a price is unknown."""
        self.asking = asyncio.Lock()
        self._pacer = Pacer(session)
        self._done_before = done
        self._started = time.monotonic()
        self._shown: set[str] = set()

    def estimate(self, workloads: Sequence[Workload]) -> None:
        """Tells what a large run may cost."""
        requests = sum(each.conversations * len(each.models) for each in workloads)
        if requests < _LARGE_RUN:
            return
        prices = [_price(self.session, model, each) for each in workloads for model in each.models]
        cost = f"about {dollars(sum(filter(None, prices)))} if an answer takes {_ANSWER_TOKENS} tokens"
        if None in prices:
            cost = "at a price that is unknown"
        self.session.notice(f"Estimate: {requests:,} requests, {cost}. A mode or tools change that.")

    async def run(self, label: str, jobs: Iterable[T], work: Callable[[T], Awaitable[bool]]) -> None:
        """`work` does one job, and returns whether it went well."""
        waiting = iter(jobs)

        async def worker(activity: Activity) -> None:
            for job in waiting:
                if not await work(job):
                    self.failed += 1
                self.done += 1
                forget_requests(self.session)
                activity.progress(self.done, self.total, self._standing())
                await asyncio.sleep(0)  # jobs that need no request would otherwise shut out Ctrl+C

        workers = min(self.session.settings["limits.requests_in_flight"], self.total - self.done)
        with self.session.screen.activity(label) as activity:
            activity.progress(self.done, self.total)
            await parallel(worker(activity) for _ in range(workers))

    async def ask(self, order: Order, steps: Steps) -> Result:
        """One row's conversation. Its failure is in the result."""
        async with self._pacer.admitted(order.task):
            screen = RowScreen(self, order.place)
            conversation = order.task.conversation(screen)
            steps.follow(conversation)
            order.follow(conversation)
            try:
                result = await self._converse(order, steps, conversation, screen)
            finally:
                self.pay_for(conversation.ledger)
                steps.note_other_changes()
            if not result.error:
                self._pacer.note_price(order.task, result.fields["cost"] or 0)
        return result

    def refuse(self, order: Order, reason: str) -> Result:
        """The result of a row that is not run."""
        self.tell(order.place, reason, "error")
        return Result({**_NO_TURN, "error": reason, "cost": 0.0}, None, 0.0)

    async def _converse(self, order: Order, steps: Steps, conversation: Session, screen: RowScreen) -> Result:
        started = time.perf_counter()
        turn = None
        files = []
        try:
            async with conversation:
                turn = await order.task.send(conversation, order.values, order.data(conversation))
            if turn is None:
                raise AiaError("The prompt has no text to send.")
            if saver := self.session.service(FileSaver):
                files = saver.save(turn)
        except (Exception, SystemExit) as error:
            conversation.report(error)
        if turn and turn.mode == "cascade" and not turn.error:  # to go on after a failure is its design
            steps.excuse_all_but({answer.robot for answer in turn.answers})
        if steps.failure and not screen.error:  # a mode made do, and so its answer is not the mode's own
            conversation.report(steps.failure)
        if steps.unfinished and not screen.error:
            conversation.report(AiaError(steps.unfinished))
        recalled = steps.recalled
        requests = [*recalled, *conversation.ledger]  # with those of a pipeline's earlier steps
        if turn:
            turn.requests = requests
            steps.price_drafts(turn)
        fields = turn_json(turn) if turn else {**_NO_TURN, "cost": _cost(self.session, requests)}
        fields["error"] = fields["error"] or screen.error or None
        if files:
            fields["files"] = list(map(str, files))
        return Result(fields, turn, time.perf_counter() - started + sum(each.seconds for each in recalled))

    def pay_for(self, requests: Sequence[RequestEnded]) -> None:
        """Adds their cost to the run's total."""
        self.dollars = added(self.dollars, _cost(self.session, requests))

    def tell(self, place: str, text: str, style: Trouble) -> None:
        """Shows each kind of message once, since a thousand rows may have the same trouble."""
        kind = re.sub(r"[\d.]+", "", text)
        if kind in self._shown or len(self._shown) >= _MOST_MESSAGES:
            return
        self._shown.add(kind)
        self.session.screen.say(self.session.secrets.redact(f"{place}: {text}"), style)

    def _standing(self) -> str:
        parts = [f"{self.failed:,} failed"]
        if self.dollars is not None:
            parts.append(dollars(self.dollars))
        pace = (time.monotonic() - self._started) / (self.done - self._done_before)
        parts.append(f"{duration(pace * (self.total - self.done))} left")
        return ", ".join(parts)


class RowScreen(Screen):
    """Passes on a row's trouble and its questions. Its answers and a mode's progress are not shown."""

    def __init__(self, runner: Runner, place: str) -> None:
        self.can_ask = runner.session.screen.can_ask
        self.error = ""
        """The first that was reported."""
        self._runner = runner
        self._place = place

    def say(self, text: str, style: str = "plain") -> None:
        if style == "error":
            text = text.removeprefix("Error: ")
            self.error = self.error or text
        if style in _PASSED_ON:
            self._runner.tell(self._place, text, style)

    async def ask(self, question: str) -> str | None:
        async with self._runner.asking:
            return await self._runner.session.screen.ask(f"{self._place}: {question}")

    async def approve(self, approval: Approval) -> Verdict | None:
        placed = approval._replace(question=f"{self._place}: {approval.question}")
        async with self._runner.asking:
            return await self._runner.session.screen.approve(placed)


def _cost(session: Session, requests: Sequence[RequestEnded]) -> float | None:
    """Dollars, less any request that was cut off before its usage came."""
    return total_price(session, (each for each in requests if each.usage or not each.error))


def added(cost: float | None, more: float | None) -> float | None:
    """The sum of two prices, which is unknown if either is."""
    return None if cost is None or more is None else cost + more


def _price(session: Session, model: Model, workload: Workload) -> float | None:
    if not workload.conversations:
        return 0.0
    # Priced one at a time, since some models charge more for a long request.
    tokens = workload.characters // workload.conversations // _CHARACTERS_A_TOKEN
    one = price(session, model, Usage(tokens, _ANSWER_TOKENS))
    return None if one is None else one * workload.conversations


def dollars(amount: float | None) -> str:
    if amount is None:
        return "N/A"
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
