"""Why a client's request gets no answer, in the terms of HTTP and of OpenAI's errors."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from aia import AiaError, OverBudget, ProviderError, Refused, TooLong, describe

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CLIENTS_FAULT = (400, 404, 413, 422)


class Refusal(AiaError):
    """An error for the client, with its status."""

    def __init__(self, status: int, message: str, code: str | None = None, **headers: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        return {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}


def refusal_for(error: BaseException) -> Refusal:
    """What a failure means to the client. The deepest cause decides, since a mode may have wrapped it."""
    message = describe(error)
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, Refusal):
            return cause
        if isinstance(cause, OverBudget):
            return Refusal(429, message, "insufficient_quota", x_should_retry="false")
        if isinstance(cause, TooLong):
            return Refusal(400, message, "context_length_exceeded")
        if isinstance(cause, ProviderError):
            return _from_upstream(cause, message)
    if any(isinstance(cause, Refused) for cause in causes):
        return Refusal(403, message)
    return Refusal(502 if isinstance(error, AiaError) else 500, message, x_should_retry="false")


def is_length_limit(error: BaseException) -> bool:
    """Whether an answer stopped at its token limit, which to OpenAI's clients is no error."""
    upstream = [cause for cause in _causes(error) if isinstance(cause, ProviderError)]
    return bool(upstream) and upstream[0].status is None and "reached its token limit" in str(upstream[0])


def _from_upstream(error: ProviderError, message: str) -> Refusal:
    if error.status == 429:
        return Refusal(
            429, message, "rate_limit_exceeded", retry_after=str(math.ceil(error.retry_after or 1))
        )
    # An upstream 401 is about the server's key, and must not make the client doubt its token.
    return Refusal(error.status if error.status in _CLIENTS_FAULT else 502, message, x_should_retry="false")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
