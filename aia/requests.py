"""One request to a model: its provider, guards, retries and time limits, written once for all providers."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from aia.concurrency import resolve
from aia.errors import AiaError, ProviderError, describe, did_you_mean
from aia.events import RequestEnded, RequestStarted
from aia.extensions import Guard
from aia.messages import ToolCall
from aia.provider import Chunk, Finish, Model, Provider, Reasoning, Request, Usage
from aia.secrets import PLACEHOLDER
from aia.services import Catalogue
from aia.text import shorten
from aia.thinking import ThinkSplitter

if TYPE_CHECKING:
    from aia.session import Session

_GIVE_UP_SECONDS = 28


class Reply:
    """What has come so far. The caller holds it, so that a failure or a cancel loses nothing."""

    def __init__(self, on_text: Callable[[str], None], on_reasoning: Callable[[str], None]) -> None:
        self.tool_calls: list[ToolCall] = []
        self.usage: Usage | None = None
        self.cut_short = ""
        self.echo: Any = None
        self.begun = False
        self._parts: list[str] = []
        self._splitter = ThinkSplitter()
        self._on_text, self._on_reasoning = on_text, on_reasoning

    @property
    def text(self) -> str:
        # JSON can carry half a surrogate pair in each chunk, which no file or terminal would take.
        return "".join(self._parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def take(self, chunk: Chunk) -> None:
        if isinstance(chunk, str):
            self._pass_on(*self._splitter.feed(chunk))
        elif isinstance(chunk, Reasoning):
            self._pass_on(chunk.text, "")
        elif isinstance(chunk, ToolCall):
            self.tool_calls.append(chunk)
        elif isinstance(chunk, Usage):
            self.usage = chunk
        elif isinstance(chunk, Finish):
            self.cut_short, self.echo = chunk
        else:
            raise TypeError(f"a provider yielded {type(chunk).__name__}, which is not a Chunk")

    def close(self) -> None:
        self._pass_on(*self._splitter.close())

    def start_over(self) -> None:
        self.tool_calls, self.usage, self.begun, self._splitter = [], None, False, ThinkSplitter()

    def _pass_on(self, reasoning: str, text: str) -> None:
        if reasoning:
            self.begun = True
            self._on_reasoning(reasoning)
        if text:
            self.begun = True
            self._parts.append(text)
            self._on_text(text)


def route(session: Session, name: str) -> Model:
    if catalogue := session.service(Catalogue):
        return catalogue.route(session, name)
    vendor, slash, model_id = name.partition("/")
    return Model(name, vendor, model_id) if slash else Model(name, "", name)


async def prepared_provider(session: Session, request: Request) -> Provider:
    """The provider that takes the request, with its key checked."""
    model = request.model
    providers = sorted(session.registry.all(Provider), key=lambda provider: provider.last_resort)
    for provider in providers:
        accepts = provider.accepts(session, model) if provider.accepts else provider.name == model.vendor
        if accepts and not (provider.declines and provider.declines(session, request)):
            if provider.prepare:
                await provider.prepare(session, model)
            return provider
    catalogue = session.service(Catalogue)
    near = catalogue.suggest(session, model.name) if catalogue else ""
    near = near or did_you_mean(model.vendor, (provider.name for provider in providers))
    raise AiaError(f"No provider takes the model '{model.name}'.{near or ' See --list-providers.'}")


async def complete(session: Session, provider: Provider, request: Request, reply: Reply) -> None:
    """Fills in the reply. A passing failure is tried again, unless text has already been shown."""
    request, deadline = _sendable(session, request), None
    for failures in range(session.settings["limits.retries"] + 1):
        try:
            async with session.request_slots:
                for guard in session.registry.all(Guard):
                    if guard.before_request:
                        await resolve(guard.before_request(session, request))
                return await _try_once(session, provider, request, reply, deadline)
        except ProviderError as error:
            deadline = deadline or time.monotonic() + _GIVE_UP_SECONDS
            delay = error.retry_after if error.retry_after is not None else _backoff(failures)
            if not error.retry or reply.text or failures == session.settings["limits.retries"]:
                raise
            if time.monotonic() + delay > deadline:
                raise ProviderError(f"{error} Try again in {delay:.0f} s.") from error
            session.notice(f"{error} Retrying in {delay:.1f} s...")
            await asyncio.sleep(delay)
            reply.start_over()


def _sendable(session: Session, request: Request) -> Request:
    """A key can come in with any file, pipe or command, and is for its own provider's header alone."""

    def clean(text: str) -> str:
        try:
            text.encode()
        except UnicodeEncodeError as error:
            near = shorten(text[max(0, error.start - 20) : error.end + 20].encode(errors="replace").decode())
            raise AiaError(f"'{near}' is not UTF-8 text, so it is not sent.") from None
        if (hidden := session.secrets.hide_from_model(text)) != text:
            session.warn_once(f"The text holds one of your keys. Models get {PLACEHOLDER} in its place.")
        return hidden

    messages = (m if (text := clean(m.text)) == m.text else m._replace(text=text) for m in request.messages)
    return request._replace(system=clean(request.system), messages=tuple(messages))


def _backoff(failures: int) -> float:
    import random

    # The jitter keeps a crew that failed together from coming back together.
    return float(0.5 * 2**failures * random.uniform(0.8, 1.2))


async def _try_once(
    session: Session, provider: Provider, request: Request, reply: Reply, deadline: float | None
) -> None:
    await session.emit(RequestStarted(request, provider.name))
    started, failure = time.perf_counter(), None
    try:
        await _stream(session, provider, request, reply, deadline)
    except BaseException as error:
        if isinstance(error, ProviderError):  # a server may quote the key that it refuses
            error.args = (session.secrets.redact(str(error)),)
        failure = error
        raise
    finally:
        seconds = time.perf_counter() - started
        ended = RequestEnded(
            request.robot, request.model, reply.usage, seconds, describe(failure) if failure else ""
        )
        if failure is None or reply.begun or reply.usage:
            session.ledger.append(ended)
        await session.emit(ended)


async def _stream(
    session: Session, provider: Provider, request: Request, reply: Reply, deadline: float | None
) -> None:
    limit = "limits.first_word_seconds"
    patience, renew_at = session.settings[limit], 0.0
    chunks = provider.stream(session, request)
    try:
        async with asyncio.timeout(
            min(patience, deadline - time.monotonic()) if deadline else patience
        ) as timer:
            async for chunk in chunks:
                reply.take(chunk)
                if reply.begun and limit != "limits.stall_seconds":
                    limit = "limits.stall_seconds"
                    patience, renew_at = session.settings[limit], 0.0
                # Moving the timer at every chunk would cost more than reading the chunk.
                if (now := time.monotonic()) >= renew_at:
                    timer.reschedule(asyncio.get_running_loop().time() + patience * 1.05)
                    renew_at = now + patience * 0.05
    except TimeoutError:
        if deadline and not renew_at:
            raise ProviderError(f"{request.model.name} failed, and then did not answer a retry.") from None
        raise ProviderError(
            f"{request.model.name} stalled: nothing came for {patience:g} s ({limit})."
        ) from None
    finally:
        if close := getattr(chunks, "aclose", None):
            await close()
    reply.close()
