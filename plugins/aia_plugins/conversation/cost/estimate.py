"""The most that a request can cost, worked out before it is sent."""

from __future__ import annotations

import json
from typing import NamedTuple

from aia import Attachment, Message, Model, Request, Session, Usage, model_info, price

_TOKENS_AROUND_A_MESSAGE = 10
_TOKENS_AROUND_TOOLS = 600  # providers add instructions of their own for tools and schemas
_TOKENS_OF_AN_IMAGE = 6000
_TOKENS_OF_AN_IMAGE_ON_4O_MINI = 50_000  # it counts 33 times as many, at a lower price
_LONGEST_ANSWER = 128_000


class Counted(NamedTuple):
    """An earlier request, with its server's count of the input."""

    request: Request
    tokens: int


class Estimate(NamedTuple):
    input: float
    """Dollars for the input."""
    rate: float
    """Dollars for each token of the answer."""
    longest: int
    """The tokens of the longest answer that the request allows."""

    def dollars(self, tokens: float) -> float:
        return self.input + self.rate * tokens

    def tokens_for(self, dollars: float) -> int:
        """The longest answer that so much pays for. It is negative if the input alone costs more."""
        if dollars < self.input:
            return -1
        return min(self.longest, int((dollars - self.input) / self.rate)) if self.rate else self.longest


def estimate(session: Session, request: Request, earlier: Counted | None) -> Estimate:
    model = request.model
    info = model_info(session, model)
    tokens = _input_tokens(request, earlier)
    if info and info.context:
        tokens = min(tokens, info.context)  # a longer one is turned away, and costs nothing

    def dearest(*usages: Usage) -> float:
        return max(price(session, model, usage) or 0 for usage in usages)

    # The rate for the answer can depend on the size of the input.
    with_answer = dearest(Usage(tokens, 1000), Usage(tokens, 1000, reasoning=1000))
    return Estimate(
        input=dearest(Usage(tokens), Usage(tokens, cache_write=tokens)),
        rate=(with_answer - dearest(Usage(tokens))) / 1000,
        longest=request.sampling.get("max_tokens") or (info and info.max_output) or _LONGEST_ANSWER,
    )


def _input_tokens(request: Request, earlier: Counted | None) -> int:
    """A token for each byte, which no tokenizer exceeds. What a server has counted is known."""
    if earlier and _extends(request, earlier.request):
        tokens = earlier.tokens
        messages = request.messages[len(earlier.request.messages) :]
    else:
        tokens = _preamble_tokens(request)
        messages = request.messages
    return tokens + sum(_message_tokens(message, request.model) for message in messages)


def _extends(request: Request, earlier: Request) -> bool:
    start = request.messages[: len(earlier.messages)]
    return start == earlier.messages and _preamble(request) == _preamble(earlier)


def _preamble(request: Request) -> list[object]:
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    return [request.system, tools, request.schema]


def _preamble_tokens(request: Request) -> int:
    around = _TOKENS_AROUND_TOOLS if request.tools or request.schema else 0
    return around + _bytes(json.dumps(_preamble(request), default=dict, ensure_ascii=False))


def _message_tokens(message: Message, model: Model) -> int:
    texts = [message.text, str(message.echo or ""), *map(str, message.tool_calls)]
    files = sum(_file_tokens(file, model) for file in message.attachments)
    return _TOKENS_AROUND_A_MESSAGE + sum(map(_bytes, texts)) + files


def _file_tokens(file: Attachment, model: Model) -> int:
    picture = _TOKENS_OF_AN_IMAGE_ON_4O_MINI if "gpt-4o-mini" in model.id else _TOKENS_OF_AN_IMAGE
    return picture if file.media_type.startswith("image/") else picture + len(file.data)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
