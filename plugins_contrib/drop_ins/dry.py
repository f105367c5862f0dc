"""A provider: `-m dry/run` answers with the request that a real model would get. It costs nothing."""

from collections.abc import AsyncIterator

from aia import Chunk, Provider, Request, Session, hookimpl

AIA_API = 1

_HEADING = "This is what a model would get."


def _section(title: str, text: str) -> str:
    # Indented, so that Markdown shows it as it stands.
    lines = "".join(f"    {line}\n" for line in text.splitlines())
    return f"\n{title}:\n\n{lines}" if text else ""


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    yield f"{_HEADING}\n"
    yield _section("Sampling", ", ".join(f"{name}={value}" for name, value in request.sampling.items()))
    yield _section("Tools", ", ".join(tool.name for tool in request.tools))
    yield _section("System", request.system)
    for message in request.messages:
        # Quoting its own earlier answers would double the text at each turn.
        text = "(an earlier dry run)" if message.text.startswith(_HEADING) else message.text
        files = [f"[{each.name}, {each.media_type}]" for each in message.attachments]
        yield _section(message.role.capitalize(), "\n".join([text, *files]))


@hookimpl
def aia_providers() -> list[Provider]:
    return [Provider("dry", stream, "Shows each request in place of an answer")]
