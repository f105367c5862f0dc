"""Answers a request that was made before from the disk, at no cost. `--no-cache` asks anew."""

import hashlib
import json
from collections.abc import AsyncIterator

from aia import (
    Chunk,
    Cost,
    Finish,
    Middleware,
    Reasoning,
    Request,
    Send,
    Session,
    Setting,
    Usage,
    cache_dir,
    hookimpl,
    write_whole,
)

AIA_API = 1


def _key(session: Session, request: Request) -> str:
    """Repeats within one conversation count apart, so that `/retry` and a vote get fresh samples."""
    content = (
        request.model,
        request.system,
        request.messages,
        request.schema,
        request.sampling,
        request.extras,
    )
    digest = hashlib.sha256(repr(content).encode()).hexdigest()
    seen: dict[str, int] = session.state("cache.seen", dict)
    seen[digest] = seen.get(digest, 0) + 1
    return f"{digest}-{seen[digest]}"


async def cached(session: Session, request: Request, send: Send) -> AsyncIterator[Chunk]:
    # What tools would find may have changed, so a request that offers any is always sent.
    usable = session.settings["cache.enabled"] and session.settings["flags.save"] and not request.tools
    path = cache_dir() / "replies" / _key(session, request)
    if usable and path.exists():
        yield json.loads(path.read_bytes())
        return
    pieces = []
    async for chunk in send(request):
        if isinstance(chunk, str):
            pieces.append(chunk)
        elif isinstance(chunk, Finish):
            usable = usable and not chunk.cut_short
        elif not isinstance(chunk, Reasoning | Usage | Cost):  # only plain text is kept
            usable = False
        yield chunk
    if usable and "".join(pieces).strip():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps("".join(pieces)).encode())


@hookimpl
def aia_middleware() -> list[Middleware]:
    return [Middleware(cached)]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "cache.enabled", bool, True, "Reuse the replies to earlier requests", ("--cache",), "--no-cache"
        )
    ]
