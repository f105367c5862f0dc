"""The client, as one of its sessions reaches it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from acp import CLIENT_METHODS, schema
from acp.agent.connection import AgentSideConnection
from acp.utils import serialize_params

from .wire import Wire


class Editor:
    def __init__(self, connection: AgentSideConnection, wire: Wire, folder: Path) -> None:
        self.connection = connection
        self.folder = folder
        self.session_id = ""
        self._wire = wire
        self._real_folder = folder.resolve()

    def update(self, update: Any) -> None:
        """Sends one of the kinds of `session/update`."""
        params = serialize_params(schema.SessionNotification(session_id=self.session_id, update=update))
        self._wire.write({"jsonrpc": "2.0", "method": CLIENT_METHODS["session_update"], "params": params})

    async def ask(self, about: schema.ToolCallUpdate, options: list[schema.PermissionOption]) -> str | None:
        """The id of the option that the user picks, or `None` if the question is dismissed."""
        reply = await self.connection.request_permission(self.session_id, about, options)
        picked = reply.outcome.option_id if isinstance(reply.outcome, schema.AllowedOutcome) else None
        return picked if any(option.option_id == picked for option in options) else None

    def holds(self, path: Path) -> bool:
        """Whether a path with no link in it lies in the editor's folder."""
        return path.is_relative_to(self._real_folder)

    def name_of(self, path: Path) -> str:
        """The path as the editor knows it, which may have opened the folder through a link."""
        return str(self.folder / (path.relative_to(self._real_folder) if self.holds(path) else path))


def text_block(text: str) -> schema.TextContentBlock:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot carry."""
    return schema.TextContentBlock(text=text.encode(errors="backslashreplace").decode())
