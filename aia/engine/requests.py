"""One request to a model: its middleware, provider, guards and retries, written once for all providers."""

from __future__ import annotations

import itertools
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

from aia.base.concurrency import resolve, streamed
from aia.base.errors import AiaError, ProviderError, describe, did_you_mean, place_of
from aia.engine import structured
from aia.engine.attempt import Attempt
from aia.engine.locking import NestingLock
from aia.engine.redacting import Redactor
from aia.engine.retrying import Retries
from aia.spec.events import RequestEnded, RequestStarted
from aia.spec.extensions import Guard
from aia.spec.provider import Chunk, Middleware, Model, Provider, Request, Take
from aia.spec.services import Router

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.engine.turn import Turn

_request_ids = itertools.count(1)


def route(session: Session, name: str) -> Model:
    if catalogue := session.service(Router):
        return catalogue.route(session, name)
    vendor, slash, model_id = name.partition("/")
    return Model(name, vendor, model_id) if slash else Model(name, "", name)


async def prepared_provider(session: Session, request: Request) -> Provider:
    """The provider that takes the request, with its key checked."""
    model = request.model
    providers = sorted(session.registry.all(Provider), key=lambda provider: provider.last_resort)
    for provider in providers:
        if provider.takes(session, model) and not (provider.declines and provider.declines(session, request)):
            if provider.prepare:
                await provider.prepare(session, model)
            return provider
    catalogue = session.service(Router)
    near = catalogue.suggest(session, model.name) if catalogue else ""
    near = near or did_you_mean(model.vendor, (provider.name for provider in providers))
    raise AiaError(f"No provider takes the model '{model.name}'.{near or ' See --list-providers.'}")


class Exchange:
    """Sends requests on behalf of one piece of work, and notes what they may have cost."""

    def __init__(self, session: Session, turn: Turn | None) -> None:
        self.billed: list[RequestEnded] = []
        self._session = session
        self._turn = turn
        self._redactor = Redactor(session)

    async def send(self, request: Request, take: Take) -> None:
        """Passes each chunk of the reply to `take`, as it comes out of the middleware."""
        session = self._session
        session.host.check_required()
        steps = session.registry.all(Middleware)
        if not steps:
            await self._send_to_provider(request, take)
            return
        async with AsyncExitStack() as open_streams:

            def send_from(index: int, request: Request) -> AsyncIterator[Chunk]:
                if index == len(steps):
                    chunks: AsyncIterator[Chunk] = streamed(partial(self._send_to_provider, request))
                else:
                    chunks = _run_step(steps[index], session, request, partial(send_from, index + 1))
                if close := getattr(chunks, "aclose", None):
                    open_streams.push_async_callback(close)
                return chunks

            async for chunk in send_from(0, request):
                take(chunk)

    async def _send_to_provider(self, request: Request, take: Take) -> None:
        """A passing failure is tried again, unless text has already been shown."""
        session = self._session
        provider = await prepared_provider(session, request)
        request = _with_schema_as_taken(session, provider, request)
        request = self._redactor.sendable(request)
        retries = Retries(session, request.model)
        while True:
            attempt = Attempt(take)
            try:
                await self._try_once(provider, request._replace(id=next(_request_ids)), attempt, retries)
                return
            except ProviderError as error:
                if attempt.has_text:
                    raise
                await retries.wait_after(error)

    async def _try_once(
        self, provider: Provider, request: Request, attempt: Attempt, retries: Retries
    ) -> None:
        session = self._session
        async with NestingLock(session.request_slots).held():
            await retries.wait_for_limit()
            failure = None
            try:
                request = await _guarded(session, request)  # a guard that let it pass hears of any end
                await session.emit(RequestStarted(request, provider.name))
                await attempt.run(session, provider, request)
            except BaseException as error:
                if isinstance(error, ProviderError):  # a server may quote the key that it refuses
                    error.args = (session.secrets.redact(str(error)),)
                failure = error
                raise
            finally:
                await self._record(request, attempt, failure)

    async def _record(self, request: Request, attempt: Attempt, failure: BaseException | None) -> None:
        ended = RequestEnded(
            robot=request.robot,
            model=request.model,
            usage=attempt.usage,
            seconds=attempt.seconds,
            error=describe(failure) if failure else "",
            time=attempt.time,
            cost=attempt.cost,
            turn=self._turn.id if self._turn else "",
            id=request.id,
            billed=failure is None or attempt.begun or attempt.usage is not None,
            plan=attempt.plan,
        )
        if ended.billed:
            self.billed.append(ended)
            payer: Session | None = self._session
            while payer:
                payer.ledger.append(ended)
                payer = payer.parent
            if self._turn:
                self._turn.requests.append(ended)
        await self._session.emit(ended)


def _run_step(
    step: Middleware, session: Session, request: Request, send: Callable[[Request], AsyncIterator[Chunk]]
) -> AsyncIterator[Chunk]:
    chunks = step.run(session, request, send)
    if not isinstance(chunks, AsyncIterator):
        getattr(chunks, "close", lambda: None)()  # or Python warns of a coroutine that was never awaited
        raise AiaError(
            f"Middleware must yield chunks, or be a plain `def` that returns send(...) {place_of(step.run)}"
        )
    return chunks


async def _guarded(session: Session, request: Request) -> Request:
    """The request as the guards let it pass."""
    for guard in session.registry.all(Guard):
        if guard.before_request:
            changed = await resolve(guard.before_request(session, request))
            if isinstance(changed, Request):
                request = changed
    return request


def _with_schema_as_taken(session: Session, provider: Provider, request: Request) -> Request:
    """For a provider that takes no schema, it goes in the user's last message."""
    if request.schema is None or (provider.takes_schema and provider.takes_schema(session, request)):
        return request
    messages = list(request.messages)
    last = max(at for at, message in enumerate(messages) if message.role == "user")
    text = f"{messages[last].text}\n\n{structured.instructions(request.schema)}"
    messages[last] = messages[last]._replace(text=text)
    return request._replace(messages=tuple(messages), schema=None)
