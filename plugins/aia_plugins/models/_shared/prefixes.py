"""The places in a request where a cached prefix may end."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from aia import Message, Request

SYSTEM = -1
END = sys.maxsize
FILE_SIZE = 6000
"""About as many characters as a picture or a page costs."""
_LINE_END = re.compile(r"(?<=\S)(?=\r?\n)")


class Prefix(NamedTuple):
    """The start of a request, as far as one place."""

    message: int
    """The index of the message in which it ends, or `SYSTEM`."""
    offset: int
    """How much of that message's text it has, or `END`."""
    key: int
    """The same for all prefixes with this content, however they go on."""
    size: int
    """In characters."""


def prefixes(request: Request, *, after_answers: bool) -> list[Prefix]:
    """Shortest first. One ends with each message, and with each line of the user's or the system's."""
    tools = json.dumps(
        [(tool.name, tool.description, tool.parameters) for tool in request.tools], default=dict
    )
    key = hash((request.model[1:], tools, request.must_call, repr((request.schema, request.extras))))
    last = Prefix(SYSTEM, 0, key, len(tools))
    found = list(_by_line(last, SYSTEM, Message("user", request.system)))
    last = found[-1] if found else last
    for index, message in enumerate(request.messages):
        if message.role == "user":
            found += _by_line(last, index, message)
            last = found[-1] if found and found[-1].message == index else last
            continue
        key = hash((last.key, message.role, message.text, message.attachments, message.tool_calls))
        last = Prefix(index, END, key, last.size + len(message.text) + FILE_SIZE * len(message.attachments))
        if message.role == "tool" or (after_answers and not message.tool_calls):
            found.append(last)
    return found


def _by_line(before: Prefix, index: int, message: Message) -> Iterator[Prefix]:
    """No place leaves a blank text on either side, since servers refuse those."""
    key = hash((before.key, index, message.attachments))
    size = before.size + FILE_SIZE * len(message.attachments)
    if message.attachments:  # they come before the text
        yield Prefix(index, 0, key, size)
    if not message.text.strip():
        return
    *lines, rest = _LINE_END.split(message.text)
    if not rest.strip():
        rest = lines.pop() + rest
    offset = 0
    for line in lines:
        key = hash((key, line))
        offset += len(line)
        yield Prefix(index, offset, key, size + offset)
    yield Prefix(index, END, hash((key, rest)), size + len(message.text))
