"""Reaching the workspace from the group's other plugins."""

from __future__ import annotations

from aia import Refused, Session, Workspace, Workspaces


def workspace_for(session: Session, name: str) -> Workspace:
    """`name` is the feature that needs it."""
    if workspaces := session.service(Workspaces):
        return workspaces(session)
    raise Refused(f"{name} needs the workspace plugin, which is not loaded.")
