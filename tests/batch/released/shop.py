from aia import Provider, ProviderError, ToolCall, Usage, hookimpl


async def stream(session, request):
    """The model of version 0.2.0's runs. It refunds if it can, and is down for the row that says `late`."""
    if request.tools and request.messages[-1].role != "tool":
        yield ToolCall("1", "refund", "{}")
    elif "late" in request.messages[0].text:
        raise ProviderError("Down.", status=401)
    else:
        yield "Answer: 1"
    yield Usage(20, 5)


@hookimpl
def aia_providers():
    return [Provider("shop", stream)]
