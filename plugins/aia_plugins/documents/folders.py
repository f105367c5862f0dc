"""A folder, wherever a message takes a file."""

from __future__ import annotations

import os
from pathlib import Path

import aia
from aia import Loader, Material, Service, Session, hookimpl


class Folders:
    def claims(self, session: Session, name: str) -> bool:
        return os.path.isdir(name)

    async def load(self, session: Session, name: str) -> Material:
        return Material(await aia.texts_of(session, Path(), [name]))


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Loader, Folders())]
