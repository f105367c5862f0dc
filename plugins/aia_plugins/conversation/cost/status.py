"""Two parts of the status line. It is drawn at every key, so each is worked out only after a change."""

from __future__ import annotations

from aia import Member, Session, Transcript, model_info, total_price

_CHARACTERS_A_TOKEN = 4


class _Tally:
    def __init__(self) -> None:
        self.priced = 0
        """How much of the ledger is added up."""
        self.dollars = 0.0
        self.complete = True
        self.on_plan = False
        self.counts: dict[str, tuple[Transcript, int]] = {}
        """For each seat, a conversation and its tokens."""
        self.context: tuple[object, str | None] = (None, None)
        """What the share was worked out from, and its text."""


def _tally(session: Session) -> _Tally:
    return session.state("cost.status", _Tally)


def cost_so_far(session: Session) -> str | None:
    """A plus sign means that some request's cost is unknown."""
    tally = _tally(session)
    for request in session.ledger[tally.priced :]:
        dollars = total_price(session, [request])
        tally.dollars += dollars or 0
        tally.complete &= dollars is not None or bool(request.plan)
        tally.on_plan |= bool(request.plan)
    tally.priced = len(session.ledger)
    if not tally.dollars:
        return "plan" if tally.on_plan else None
    spent = "<$0.0001" if tally.dollars < 0.0001 else _money(tally.dollars)
    if not tally.complete:
        spent += "+"
    budget = session.settings["limits.max_cost"]
    if budget is not None:
        spent += f" of {_money(budget)}"
    return f"{spent} + plan" if tally.on_plan else spent


def _money(dollars: float) -> str:
    return f"${dollars:.2f}" if dollars >= 0.1 else f"${dollars:.4f}"


def context_used(session: Session) -> str | None:
    """The share of its context that the conversation takes, for the model that has least room."""
    tally = _tally(session)
    basis = (session.transcript, session.settings["models"])
    if tally.context[0] != basis:
        shares = [_share(session, member) for member in session.crew if member.position is not None]
        share = max(shares)
        percent = "<1%" if share < 0.01 else f"{share:.0%}"
        tally.context = (basis, f"context {percent}" if share else None)
    return tally.context[1]


def _share(session: Session, member: Member) -> float:
    info = model_info(session, session.route(member.model))
    return _tokens(session, member) / info.context if info and info.context else 0


def _tokens(session: Session, member: Member) -> float:
    """The server's latest count, and a guess for what has been added since."""
    counts = _tally(session).counts
    turn = session.last_turn
    for request in turn.requests if turn and turn.messages and not turn.mode else ():  # a mode's hold drafts
        if request.robot == member.name and request.usage:
            counts[member.seat] = (session.transcript, request.usage.input + request.usage.output)
    counted, tokens = counts.get(member.seat, ((), 0))
    if session.transcript[: len(counted)] != counted:
        counted = ()
        tokens = 0
    added = session.transcript[len(counted) :]
    if summed_up := _since_summary(added, member.seat):
        added = summed_up
        tokens = 0
    return tokens + sum(len(message.text) for message in added) / _CHARACTERS_A_TOKEN


def _since_summary(messages: Transcript, seat: str) -> Transcript:
    """The robot's last summary, with the rounds that it keeps and all that follows. Empty if it has none."""
    own = [(at, each) for at, each in enumerate(messages) if each.seat == seat]
    for at, summary in reversed(own):
        if summary.aside == "summary":
            starts = [start for start, each in own if start < at and each.role == "assistant"]
            return messages[min(starts[::-1][: summary.keeps], default=at) :]
    return ()
