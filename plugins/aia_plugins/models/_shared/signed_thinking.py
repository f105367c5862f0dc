"""Claude's thinking is signed together with all that came before it, and is refused once that has changed.

It goes back wherever it still can, since the cached prefix has it too.
"""

from __future__ import annotations

import json
from zlib import crc32

from aia import Request

from .caching import Cuts


def with_valid_thinking(request: Request, cuts: Cuts, refusals: int) -> tuple[Request, int]:
    """The request without thinking that is bound to another prefix, and the checksum for its reply's.

    Each of the server's `refusals` of a signature makes all earlier thinking invalid.
    """
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    setting = [refusals, request.system, tools, bool(request.extras.get("web_search"))]
    checksum = crc32(json.dumps(setting, default=dict).encode())
    ordered_cuts = sorted(cuts, reverse=True)
    messages = []
    for index, message in enumerate(request.messages):
        while ordered_cuts and ordered_cuts[-1][0] < index:
            checksum = crc32(repr(ordered_cuts.pop()).encode(), checksum)
        if message.echo and message.echo.get("bound_to") != checksum:
            message = message._replace(echo=None)
        messages.append(message)
        calls = "".join(map("".join, message.tool_calls))
        said = f"{message.role}{bool(message.echo)}{calls}{message.text}"
        checksum = crc32(said.encode(errors="replace"), checksum)
        for file in message.attachments:
            checksum = crc32(file.data, checksum)
    for cut in reversed(ordered_cuts):
        checksum = crc32(repr(cut).encode(), checksum)
    return request._replace(messages=tuple(messages)), checksum
