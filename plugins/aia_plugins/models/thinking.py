"""Separates a leading `<think>` block from the answer, wherever the chunks are cut."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator

from aia import Chunk, Reasoning, ReplyFilter, Service, hookimpl

_OPEN = "<think>"
_CLOSE = "</think>"


class ThinkSplitter:
    """Only a block that opens the reply counts, so an answer about the tag keeps it."""

    def __init__(self) -> None:
        self._held = ""
        self._state = "start"

    def feed(self, text: str) -> tuple[str, str]:
        """The reasoning and the answer text that this chunk settles."""
        if self._state == "answer":
            return "", text
        text = self._held + text
        self._held = ""
        reasoning = ""
        if self._state == "start":
            if _OPEN.startswith(text.lstrip()) and not text.endswith(_OPEN):
                self._held = text
                return "", ""
            if not text.lstrip().startswith(_OPEN):
                self._state = "answer"
                return "", text
            text = text.lstrip().removeprefix(_OPEN)
            self._state = "thinking"
        if self._state == "thinking":
            reasoning, closed, text = text.partition(_CLOSE)
            if not closed:
                tag = reasoning.rfind("<", -len(_CLOSE))
                if tag >= 0 and _CLOSE.startswith(reasoning[tag:]):
                    self._held = reasoning[tag:]
                    reasoning = reasoning[:tag]
                return reasoning, ""
            self._state = "gap"
        text = text.lstrip()
        if text:
            self._state = "answer"
        return reasoning, text

    def close(self) -> tuple[str, str]:
        held = self._held
        self._held = ""
        return (held, "") if self._state == "thinking" else ("", held)


class ThinkTags:
    async def filter(self, chunks: AsyncIterator[Chunk]) -> AsyncGenerator[Chunk, None]:
        splitter = ThinkSplitter()
        async for chunk in chunks:
            if isinstance(chunk, str):
                reasoning, chunk = splitter.feed(chunk)
                if reasoning:
                    yield Reasoning(reasoning)
            yield chunk
        reasoning, text = splitter.close()
        yield Reasoning(reasoning)
        yield text


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ReplyFilter, ThinkTags())]
