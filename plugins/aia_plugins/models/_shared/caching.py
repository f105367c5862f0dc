"""The one place that decides what is marked for a provider's prompt cache.

Writing to a cache costs more than plain input, and reading it costs a tenth. So a request is marked

- where the longest prefix ends that an earlier request wrote, in order to read it;
- where a long prefix ends that a recent request had too, as the rows of a batch do;
- where the part ends that its own conversation will send again, if that goes on.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any, NamedTuple

from aia import Request, Session

from .prefixes import END, SYSTEM, Prefix, prefixes
from .quirks import CacheRules

Json = dict[str, Any]
Cuts = frozenset[tuple[int, int]]
"""Where texts are cut into blocks, each as a message's index and an offset."""

WORTH_CACHING = 4096
"""Characters. Vendors cache nothing under about a thousand tokens."""
MOST_MARKS = 4
MOST_REMEMBERED = 200_000


class _Entry(NamedTuple):
    """A prefix that a request has marked."""

    cuts: Cuts
    """Other blocks would make another prefix, so whoever reads it must cut the same way."""
    time: float
    settled: asyncio.Event
    """Set once it can be read, or has failed."""


class Memory:
    """What a session and its children have sent, by the keys of its prefixes."""

    def __init__(self) -> None:
        self.marked: dict[int, _Entry] = {}
        self.sent: dict[int, float] = {}

    def forget_oldest(self) -> None:
        for table in (self.marked, self.sent):
            if len(table) > MOST_REMEMBERED:
                for key in list(islice(table, len(table) - MOST_REMEMBERED // 2)):
                    del table[key]


class CacheMarks:
    """The marks of one request. It has none until `choose` is called."""

    def __init__(self, session: Session, request: Request, rules: CacheRules | None) -> None:
        self.cuts: Cuts = frozenset()
        self._request = request
        self._rules = rules
        self._memory = session.shared("models.cache_memory", Memory)
        self._marks: list[Prefix] = []
        self._touched: set[int] = set()
        self._newly_marked: list[int] = []
        self._newly_sent: list[int] = []
        self._settled = asyncio.Event()

    async def choose(self) -> None:
        """Chooses the marks. It waits for any request that is about to write what this one could read."""
        if not self._rules:
            return
        found = prefixes(self._request, after_answers=self._rules.marks_answers)
        while writing := self._being_written(found):
            await writing.wait()
        oldest = time.monotonic() - self._rules.seconds
        read = self._longest_marked(found, 0 if self._request.continues else oldest)
        unread = found[found.index(read) + 1 :] if read else found
        marks = {read, self._longest_shared(unread, read, oldest)}
        if self._request.continues:
            marks |= self._sent_again(found, unread)
        self._marks = sorted(filter(None, marks))[-MOST_MARKS:]
        self.cuts = self._memory.marked[read.key].cuts if read else frozenset()
        self.cuts |= {(mark.message, mark.offset) for mark in self._marks if mark.offset != END}
        self._touched = {mark.message for mark in self._marks} | {message for message, _ in self.cuts}
        self._remember(unread)

    def reply_began(self) -> None:
        """From now on, others can read what was marked."""
        self._settled.set()

    def request_ended(self) -> None:
        """Notes the end. A request with no reply wrote nothing, so its next try shares nothing with it."""
        if not self._settled.is_set():
            for key in self._newly_marked:
                self._memory.marked.pop(key, None)
            for key in self._newly_sent:
                self._memory.sent.pop(key, None)
            self._settled.set()

    def content(self, index: int, content: Any, text_type: str = "text") -> Any:
        """A message's content with its marks. It is a text, or blocks of which the last has the text."""
        if index not in self._touched or not self._rules:
            return content
        blocks = [{"type": text_type, "text": content}] if isinstance(content, str) else [*content]
        ends = {END: len(blocks) - 1}
        if offsets := sorted(offset for message, offset in self.cuts if message == index):
            text = blocks.pop()["text"] if "text" in blocks[-1] else ""
            ends[0] = len(blocks) - 1
            for start, end in pairwise([0, *(each for each in offsets if 0 < each < len(text)), END]):
                if text:
                    blocks.append({"type": text_type, "text": text[start:end]})
                ends[end] = len(blocks) - 1
        for mark in self._marks:
            if mark.message == index:
                blocks[ends[mark.offset]] = {**blocks[ends[mark.offset]], **self._rules.mark}
        return blocks

    def _being_written(self, found: list[Prefix]) -> asyncio.Event | None:
        """What to wait for, if that gains enough over what can be read now."""
        pending = None
        for prefix in reversed(found):
            if entry := self._memory.marked.get(prefix.key):
                if entry.settled.is_set():
                    return pending[1] if pending and pending[0] - prefix.size >= WORTH_CACHING else None
                pending = pending or (prefix.size, entry.settled)
        return pending[1] if pending and pending[0] >= WORTH_CACHING else None

    def _longest_marked(self, found: list[Prefix], since: float) -> Prefix | None:
        entries = ((prefix, self._memory.marked.get(prefix.key)) for prefix in reversed(found))
        return next((prefix for prefix, entry in entries if entry and entry.time >= since), None)

    def _longest_shared(self, unread: list[Prefix], read: Prefix | None, since: float) -> Prefix | None:
        sent = self._memory.sent
        shared = next((each for each in reversed(unread) if sent.get(each.key, since) > since), None)
        return shared if shared and shared.size - (read.size if read else 0) >= WORTH_CACHING else None

    def _sent_again(self, found: list[Prefix], unread: list[Prefix]) -> set[Prefix | None]:
        request = self._request
        roles = [message.role for message in request.messages]
        # The system prompt outlasts a summary and a new chat.
        marks = {_last(each for each in found if each.message == SYSTEM)}
        if "assistant" in roles and not any(each.message != SYSTEM for each in found[: -len(unread) or None]):
            # An earlier run may have written the conversation as far as its last request.
            answer = len(roles) - 1 - roles[::-1].index("assistant")
            marks.add(_last(each for each in found if each.message < answer))
        passing = request.passing_span
        if passing:
            marks.add(_last(each for each in unread if (each.message, each.offset) <= passing[:2]))
        # What is only for this turn is sent again only after a call, which some conversations never make.
        if not passing or (request.tools and ("tool" in roles or "assistant" not in roles)):
            marks.add(_last(found))
        return marks

    def _remember(self, unread: list[Prefix]) -> None:
        memory = self._memory
        now = time.monotonic()
        self._newly_sent = [each.key for each in unread if each.key not in memory.sent]
        memory.sent.update((each.key, now) for each in unread)
        for mark in self._marks:
            if known := memory.marked.pop(mark.key, None):
                memory.marked[mark.key] = known._replace(time=now)
            else:
                cuts = frozenset(cut for cut in self.cuts if cut <= (mark.message, mark.offset))
                memory.marked[mark.key] = _Entry(cuts, now, self._settled)
                self._newly_marked.append(mark.key)
        memory.forget_oldest()


def with_passing_last(request: Request) -> Request:
    """Puts the question first, for a cache that cannot end at an answer. A mark can then follow both."""
    if not (span := request.passing_span):
        return request
    index, start, end = span
    text = request.messages[index].text
    after = text[end:].removeprefix("\n\n")
    if not after.strip():
        return request
    messages = list(request.messages)
    messages[index] = messages[index]._replace(text=f"{text[:start]}{after}\n\n{text[start:end]}")
    return request._replace(messages=tuple(messages)).with_passing(text[start:end])


def _last(found: Iterable[Prefix]) -> Prefix | None:
    return max(found, default=None)
