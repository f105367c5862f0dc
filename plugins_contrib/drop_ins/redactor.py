"""Keeps e-mail addresses, and whatever `redactor.patterns` matches, from every model."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

from aia import Chunk, Message, Middleware, Request, Send, Session, Setting, hookimpl

AIA_API = 1
AIA_REQUIRED = True

EMAIL = r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+"
MARK = "[redacted]"


def redact(session: Session, request: Request, send: Send) -> AsyncIterator[Chunk]:
    patterns = [re.compile(pattern) for pattern in (EMAIL, *session.settings["redactor.patterns"])]

    def clean(value: Any) -> Any:
        """Text, or the JSON data of a tool call, without what the patterns match."""
        if isinstance(value, list):
            return [clean(item) for item in value]
        if isinstance(value, dict):
            return {name: clean(item) for name, item in value.items()}
        for pattern in patterns if isinstance(value, str) else ():
            value = pattern.sub(MARK, value)
        return value

    def clean_message(message: Message) -> Message:
        calls = tuple(
            call._replace(arguments=json.dumps(clean(json.loads(call.arguments))))
            for call in message.tool_calls
        )
        # A provider's signed copy of a message cannot be edited, so it goes if it holds a match.
        echo = message.echo if clean(message.echo) == message.echo else None
        return message._replace(text=clean(message.text), tool_calls=calls, echo=echo)

    messages = tuple(map(clean_message, request.messages))
    return send(request._replace(system=clean(request.system), messages=messages))


@hookimpl
def aia_middleware() -> list[Middleware]:
    return [Middleware(redact)]


@hookimpl
def aia_options() -> list[Setting]:
    help = "A regular expression for text that no model may read"
    return [Setting("redactor.patterns", list, [], help, ("--redact",), metavar="PATTERN", whole_values=True)]
