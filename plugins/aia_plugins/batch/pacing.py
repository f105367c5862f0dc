"""Under a budget, a row starts only if the money should last for it and for those under way.

Otherwise rows that take several requests would all begin, spend the budget, and leave none finished.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aia import BudgetLeft, Session

from .task import Task


class Pacer:
    """Expects each row to cost as much as the dearest of its task so far."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._under_way: Counter[Task] = Counter()
        self._ended: Counter[Task] = Counter()
        self._dearest: dict[Task, float] = {}
        self._a_row_ended = asyncio.Event()
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def admitted(self, task: Task) -> AsyncIterator[None]:
        async with self._queue:  # so that rows start in their order
            while not self._has_room_for(task):
                self._a_row_ended.clear()
                await self._a_row_ended.wait()
        self._under_way[task] += 1
        try:
            yield
        finally:
            self._under_way[task] -= 1
            self._ended[task] += 1
            self._a_row_ended.set()

    def note_price(self, task: Task, dollars: float) -> None:
        """Call it for a row that has been answered."""
        self._dearest[task] = max(dollars, self._dearest.get(task, 0))

    def _has_room_for(self, task: Task) -> bool:
        dollars_left = self._session.service(BudgetLeft)
        left: float | None = dollars_left(self._session) if dollars_left else None
        if left is None or not self._under_way.total():
            return True
        if task not in self._dearest:  # one row finds the price, or a few more if rows are failing
            return self._under_way[task] <= self._ended[task]
        needed = sum(self._dearest.get(each, 0) for each in [task, *self._under_way.elements()])
        return needed <= left
