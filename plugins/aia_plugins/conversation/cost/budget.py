"""--max-cost as a ceiling. Before a request is sent, the most that it can cost is set aside."""

from __future__ import annotations

import asyncio
from typing import NamedTuple

from aia import Model, OverBudget, Request, RequestEnded, Session, is_personal, total_price

from .estimate import Estimate, estimate, refuse_if_unbounded
from .tokens import Counted, at_most, by_its_vendor

_SHORTEST_ANSWER = 16  # some servers take no lower limit
_ROOMY_ANSWER = 8192
"""A request waits for those under way, sooner than have its answer held to fewer tokens than this."""
_SHARES = 4
"""One of several requests takes such a part of what is free, so that the others can run beside it."""
_FASTEST_TOKENS_A_SECOND = 500
_WORTH_COUNTING = 4000
"""Below so many tokens of input, the vendor's count would free too little to be worth the wait."""


class _Account:
    """What one session has spent. A root's account is charged for its children too."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.beyond_ledger = 0.0
        """Dollars for the requests whose usage never came."""
        self.unmetered: set[Model] = set()
        """Models whose servers answer in full and report no usage."""
        self.counted: dict[tuple[str, Model], Counted] = {}
        """Each robot's latest request."""
        self._in_ledger = 0.0
        self._priced = 0
        self._last_priced: list[RequestEnded] = []

    @property
    def limit(self) -> float | None:
        limit: float | None = self.session.settings["limits.max_cost"]
        return limit

    @property
    def spent(self) -> float:
        ledger = self.session.ledger
        if ledger[self._priced - 1 : self._priced] != self._last_priced:  # it has been emptied
            self._priced = 0
        bounded = (new for new in ledger[self._priced :] if not is_personal(self.session, new.model))
        self._in_ledger += sum(total_price(self.session, [new]) or 0 for new in bounded)
        self._priced = len(ledger)
        self._last_priced = ledger[-1:]
        return self._in_ledger + self.beyond_ledger

    @property
    def left(self) -> float:
        return max(0, (self.limit or 0) - self.spent)


def _account(session: Session) -> _Account:
    return session.state("cost.account", lambda: _Account(session))


def left(session: Session) -> float:
    return _account(session).left


def _settled(session: Session) -> asyncio.Event:
    return session.shared("cost.settled", asyncio.Event)


class Hold(NamedTuple):
    """What is set aside for a request under way."""

    request: Request
    estimate: Estimate
    tokens: int
    accounts: list[_Account]

    @property
    def dollars(self) -> float:
        return self.estimate.dollars(self.tokens)

    def settle(self, session: Session, ended: RequestEnded) -> None:
        """Charges what the request did cost, and wakes those that wait for the rest."""
        _settled(session).set()  # they run once this has returned
        _settled(session).clear()
        if not ended.billed:
            return
        dollars = total_price(session, [ended])
        for account in self.accounts:
            if dollars is None:
                account.beyond_ledger += self._guess(ended)
        if ended.usage:
            _account(session).counted[ended.robot, ended.model] = Counted(self.request, ended.usage.input)
        elif dollars is None and not ended.error:
            _account(session.root).unmetered.add(ended.model)
        if ended.usage and ended.usage.output >= self.tokens and self.tokens < self.estimate.longest:
            session.notice(f"--max-cost left room for only {self.tokens:,} tokens of {ended.robot}'s answer.")

    def _guess(self, ended: RequestEnded) -> float:
        if not ended.error:
            return self.dollars
        return self.estimate.dollars(min(self.tokens, ended.seconds * _FASTEST_TOKENS_A_SECOND))


async def admit(session: Session, request: Request, holds: dict[int, Hold]) -> Request:
    """The request, with its answer held to what the budget pays for. It may first wait for others to end."""
    if not estimate(session, request, 1).dollars(1):
        return request
    refuse_if_unbounded(request)
    if request.model in _account(session.root).unmetered:
        raise OverBudget(f"--max-cost cannot be kept: the server of {request.model.name} reports no usage.")
    accounts = _accounts(session)
    cost = await _cost(session, request, min(account.left for account in accounts))
    while True:
        tightest = min(accounts, key=lambda account: account.left)
        at_best = cost.tokens_for(tightest.left)
        if at_best < min(cost.longest, _SHORTEST_ANSWER):
            raise OverBudget(_refusal(tightest, cost))
        enough = at_best if "max_tokens" in request.sampling else min(at_best, _ROOMY_ANSWER)
        free = min(account.left - _held(account, holds) for account in accounts)
        if cost.tokens_for(free) >= enough:
            break
        await _settled(session).wait()
    share = free if _is_alone(session) else free / _SHARES
    tokens = max(enough, cost.tokens_for(share))
    holds[request.id] = Hold(request, cost, tokens, accounts)
    if tokens == cost.longest:
        return request
    return request._replace(sampling={**request.sampling, "max_tokens": tokens})


async def _cost(session: Session, request: Request, left: float) -> Estimate:
    """Where the cautious guess at the input would take much of what is left, the vendor is asked."""
    tokens = await at_most(session, request, _account(session).counted.values())
    cost = estimate(session, request, tokens)
    if tokens > _WORTH_COUNTING and 0 < left < cost.input * _SHARES:
        return estimate(session, request, min(tokens, await by_its_vendor(session, request) or tokens))
    return cost


def _accounts(session: Session) -> list[_Account]:
    """The root's, and a child's own if it has another limit."""
    root = _account(session.root)
    own = _account(session)
    accounts = [root] if own.limit == root.limit else [root, own]
    return [account for account in accounts if account.limit is not None]


def _held(account: _Account, holds: dict[int, Hold]) -> float:
    return sum(hold.dollars for hold in holds.values() if account in hold.accounts)


def _is_alone(session: Session) -> bool:
    turn = session.turn
    return session.root is session and not (turn and (turn.mode or len(turn.seated) > 1))


def _refusal(account: _Account, cost: Estimate) -> str:
    remedy = "/config max_cost DOLLARS" if account.session.interactive else "A higher --max-cost"
    figures = f"${account.spent:.6f} of ${account.limit:.6f} (--max-cost)"
    if not account.left:
        return f"The budget is spent: {figures}. {remedy} raises it."
    return (
        f"The budget does not cover the next request, which could cost ${cost.dollars(_SHORTEST_ANSWER):.6f} "
        f"with the shortest answer. Spent so far: {figures}. {remedy} raises it."
    )
