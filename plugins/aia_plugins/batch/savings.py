"""What a cascade has saved over the rows of one run."""

from __future__ import annotations

from aia import Model, Session, Turn, Usage, price, total_price, total_usage

from .runner import added, dollars


class Savings:
    """Holds the rows against what the last model alone would have cost."""

    def __init__(self, session: Session, last: Model) -> None:
        self._session = session
        self._last = last
        self._rows = {"agreed": 0, "passed on": 0}
        self._saved: float | None = 0.0

    def add(self, turn: Turn) -> None:
        way = turn.data.get("cascade")
        if turn.args or way not in self._rows:
            return
        self._rows[way] += 1
        asked = [request for draft in turn.drafts for request in draft.requests if request.usage]
        spent = total_price(self._session, asked)
        self._saved = added(self._saved, None if spent is None else -spent)
        if way == "agreed":  # the last model is taken to read and write as much as the others, on average
            usage = total_usage(asked) or Usage(0, 0)
            alone = Usage(usage.input // len(turn.drafts), usage.output // len(turn.drafts))
            self._saved = added(self._saved, price(self._session, self._last, alone) if asked else None)

    @property
    def sentence(self) -> str:
        if not any(self._rows.values()):
            return ""
        counts = " and ".join(f"{count:,} {way}" for way, count in self._rows.items())
        if self._saved is None:
            return f"{counts}. A price is unknown, and so is the saving."
        if self._saved < 0:
            return f"{counts}, which cost about {dollars(-self._saved)} more than {self._last.name} alone."
        return f"{counts}, which saved about {dollars(self._saved)} against {self._last.name} alone."
