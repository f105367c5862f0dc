"""The contract between AIA and whatever reaches a model."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from aia.base.errors import Limit
from aia.spec.messages import Attachment, Source, ToolCall, Transcript

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.tools import Tool


class Model(NamedTuple):
    """A model's name, and where it was routed."""

    name: str
    """As the user gave it."""
    vendor: str
    """The part before the slash, or where a bare name was routed; '' if that is unknown."""
    id: str
    """What the vendor calls it."""


class Request(NamedTuple):
    """One call to a model. The messages start with the user and alternate strictly, tool results aside."""

    model: Model
    messages: Transcript
    system: str = ""
    tools: tuple[Tool, ...] = ()
    schema: Mapping[str, Any] | None = None
    sampling: Mapping[str, Any] = {}
    """Only what the user set of temperature, top_p, max_tokens and the two penalties."""
    robot: str = ""
    continues: bool = False
    """Whether a later request will probably start with these messages, so that caching them pays."""
    extras: Mapping[str, Any] = {}
    """The other settings that are `per_request` and set, by the last part of their keys."""
    id: int = 0
    """Tells one try from all others, from the guards on. `RequestEnded` has it too."""
    must_call: bool = False
    """Whether the reply has to call one of the tools. Not every server enforces this, or `one_call`."""
    one_call: bool = False
    """Whether the reply may hold at most one call."""
    required: frozenset[str] = frozenset()
    """The settings that it must not be sent again without, if its server refuses them."""
    passing: tuple[int, int, int, int] | None = None
    """Set by `with_passing`. It holds no text, so that middleware has only the messages to clean."""

    def with_passing(self, text: str) -> Request:
        """Notes a text of the user's that the next turn will not send, such as this turn's passages."""
        for index in reversed(range(len(self.messages))) if text else ():
            message = self.messages[index]
            if message.role == "user" and (start := message.text.rfind(text)) >= 0:
                return self._replace(passing=(index, start, start + len(text), hash(text)))
        return self

    @property
    def passing_span(self) -> tuple[int, int, int] | None:
        """That text's message, start and end, unless an edit has moved it."""
        if not self.passing:
            return None
        index, start, end, checksum = self.passing
        is_there = index < len(self.messages) and hash(self.messages[index].text[start:end]) == checksum
        return (index, start, end) if is_there else None

    @property
    def characters(self) -> int:
        """The length of its text, for a guess at its tokens."""
        return len(self.system) + sum(len(message.text) for message in self.messages)


class Usage(NamedTuple):
    """Tokens of one request. The last three are parts of the first two."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


class Cost(NamedTuple):
    """The provider's own figure for a request."""

    dollars: float


class PlanUse(NamedTuple):
    """Says that a subscription covers the request. It then has no price, and is not free either."""

    plan: str


class Reasoning(NamedTuple):
    """A piece of the model's thinking."""

    text: str


class Finish(NamedTuple):
    """How a reply ended. A provider with nothing to tell need not send one."""

    cut_short: str = ""
    """Why the reply is incomplete."""
    echo: Any = None
    """Comes back as `Message.echo`."""
    limit: Limit = ""
    """Beside `cut_short`: `tokens` or `filter`, if that was the cause."""


Chunk = str | Reasoning | ToolCall | Usage | Cost | PlanUse | Attachment | Source | Finish
"""What a provider yields. A `ToolCall` is whole, and a later `Usage` replaces an earlier one."""


class ModelFacts(NamedTuple):
    """What a provider declares of one of its models. Prices are in dollars for a million tokens."""

    input_price: float | None = None
    output_price: float | None = None
    cached_price: float | None = None
    context: int | None = None
    max_output: int | None = None


class Provider(NamedTuple):
    """Reaches models. Retries, limits, cost and the tool loop are AIA's work, not the provider's."""

    name: str
    stream: Callable[[Session, Request], AsyncIterator[Chunk]]
    """Makes one attempt. Raises `ProviderError` if it fails, or ends without its closing event.

    Any chunk is a sign of life, even ''. So is any byte that comes through `ModelServer`.
    """
    help: str = ""
    accepts: Callable[[Session, Model], bool] | None = None
    """Which models it takes. By default, those written `NAME/...`."""
    declines: Callable[[Session, Request], bool] | None = None
    """Passes one request on to the next provider that accepts its model."""
    prepare: Callable[[Session, Model], Awaitable[None]] | None = None
    """Checks the key and loads what is needed. Runs before each request, so it must be cheap to repeat."""
    warm_up: Callable[[Session, Model], Awaitable[None]] | None = None
    """Runs in the background once a chat takes input, so that the first answer comes sooner."""
    takes_schema: Callable[[Session, Request], bool] | None = None
    """Whether it enforces `Request.schema`. Where not, the schema goes into the prompt."""
    default_model: Callable[[Session], str | None] | None = None
    """A model to use when the user named none and no key is set."""
    last_resort: bool = False
    """Asked only after the other providers have declined."""
    url: str = ""
    """Its server's usual address, for `ModelServer.of`. A provider that has one needs a key."""
    models: Mapping[str, ModelFacts] = {}
    """Its models by their ids, for prices, budgets and `/models`. Others may be asked for too."""
    takes_pdfs: Callable[[Session, Model], bool | None] | None = None
    """Where not, the model gets a PDF's text. With `None` it gets the PDF only if that has no text."""
    leaves_out: Callable[[Session, Request], Awaitable[Mapping[str, str]] | Mapping[str, str]] | None = None
    """Answers `parts_left_out`. Without it, it is taken to send all but a seed."""
    personal: bool = False
    """It runs on the user's own sign-in. No budget can bound it, and `--serve` does not offer it."""
    details: Callable[[Session], str] | None = None
    """Lines for the end of `--list-providers`, such as what is installed."""

    def takes(self, session: Session, model: Model) -> bool:
        return self.accepts(session, model) if self.accepts else self.name == model.vendor


Send = Callable[[Request], AsyncIterator[Chunk]]
"""Passes a request on toward its provider, and gives the reply."""


class Middleware(NamedTuple):
    """A step around every request, before a provider is chosen. Its changes to a request are not kept."""

    run: Callable[[Session, Request, Send], AsyncIterator[Chunk]]
    """Gives the reply's chunks: those of `send(request)`, or its own, which cost nothing."""


Take = Callable[[Chunk], None]
