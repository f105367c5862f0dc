"""Why a client's request gets no answer, in the terms of HTTP and of OpenAI's errors."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from aia import AiaError, OverBudget, ProviderError, Refused, TooLong, describe
from aia_plugins.serve._shared import limit_in

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CLIENTS_FAULT = (400, 404, 413, 422)
_FINISH_REASONS = {"tokens": "length", "filter": "content_filter"}


class Refusal(AiaError):
    """An error for the client, with its status."""

    def __init__(
        self, status: int, message: str, code: str | None = None, *, param: str | None = None, **headers: str
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param
        """The field of the request that is at fault."""
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}


def unsupported(path: str, reason: str = "") -> Refusal:
    """The refusal of a field that AIA cannot honour."""
    problem = f"cannot be honoured: {reason}" if reason else "is not supported as it is given"
    remedy = f"Leave it out, or add {path.rpartition('.')[2]} to the server's setting serve.ignore."
    return Refusal(400, f"`{path}` {problem}. {remedy}", "unsupported_parameter", param=path)


def refusal_for(error: BaseException) -> Refusal:
    """What a failure means to the client. Its causes decide, since a mode may have wrapped it."""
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


def early_finish(error: BaseException) -> str:
    """The `finish_reason` of an answer that was cut short in a way that is no error to a client, or ''."""
    return _FINISH_REASONS.get(limit_in(error), "")


def is_unexplained(error: BaseException) -> bool:
    """Whether a failure is only AIA's own complaint, with no cause that has a status of its own."""
    return all(type(cause) is AiaError for cause in _causes(error))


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
