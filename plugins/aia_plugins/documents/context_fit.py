"""Refuses a message that clearly cannot fit the model's context, before it is uploaded."""

from __future__ import annotations

import re

from aia import Guard, Request, Session, TooLong, hookimpl, model_info

_SMALLEST_CONTEXT = 4096
# Each match takes a token or more in the usual vocabularies, so the count errs on the low side.
_AT_LEAST_A_TOKEN = r"[\u3040-\u9fff]{1,2}|\d{1,3}|[^\W\d]{1,12}|[^\w\s](?=\s)"
_OWN_CONTEXT = ("ollama", "lms")  # whoever runs the server chooses its size


def check_fit(session: Session, request: Request) -> None:
    text = next((each.text for each in reversed(request.messages) if each.role == "user"), "")
    if len(text) <= _SMALLEST_CONTEXT or request.model.vendor in _OWN_CONTEXT:
        return
    info = model_info(session, request.model)
    if not (info and info.context) or len(text) <= info.context:
        return
    for tokens, match in enumerate(re.finditer(_AT_LEAST_A_TOKEN, text)):
        if tokens > info.context:
            estimate = round(tokens * len(text) / match.end(), -3)
            raise TooLong(
                f"This message is {len(text.encode()) / 1e6:.2f} MB, about {estimate:,.0f} tokens or more, "
                f"and {request.model.name} holds {info.context:,}, so it was not sent. "
                "To search files instead of sending them whole, use --docs PATH or /docs PATH."
            )


@hookimpl(tryfirst=True)
def aia_guards() -> list[Guard]:
    return [Guard(before_request=check_fit)]
