"""A folder, wherever a message takes a file."""

from __future__ import annotations

import os

import aia
from aia import Loader, Material, Service, Session, hookimpl, start_of_paths


class Folders:
    def claims(self, session: Session, name: str) -> bool:
        return os.path.isdir(start_of_paths(session) / name)

    async def load(self, session: Session, name: str) -> Material:
        return Material(await aia.texts_of(session, start_of_paths(session), [name]))


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Loader, Folders())]
