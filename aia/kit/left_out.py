"""Learning before a request is sent what its model would not get."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from aia.base.concurrency import resolve
from aia.base.errors import AiaError
from aia.engine.requests import prepared_provider

if TYPE_CHECKING:
    from aia.engine.session import Session
    from aia.spec.provider import Request


async def parts_left_out(session: Session, request: Request) -> Mapping[str, str]:
    """The reason for each part of a request that would not be sent: `tools`, or a setting's short key."""
    try:
        provider = await prepared_provider(session, request)
    except AiaError:  # middleware may send it elsewhere. If not, sending it will name the cause.
        return {}
    if provider.leaves_out:
        return await resolve(provider.leaves_out(session, request))
    return {"seed": f"{request.model.name} takes no seed"} if "seed" in request.extras else {}
