"""--audit and /audit: several models review a change, and each finding is checked."""

from __future__ import annotations

from typing import Any

from aia import (
    Action,
    Directive,
    Mode,
    ServedTool,
    Service,
    Session,
    Setting,
    Tool,
    ToolUse,
    Turn,
    Workspaces,
    hookimpl,
)

_FOR_AGENTS = (
    "Have other AI models audit a change in this repository for faults, and check each finding. "
    "It changes no file, and can take minutes. Use it after you have made a change."
)
_ARGUMENTS = {
    "revision": "A commit, or a range such as `main...`. By default what is uncommitted, or else HEAD.",
    "focus": "What the change is meant to do, and anything to look for",
}


async def audit_action(session: Session, _: str, words: tuple[str, ...]) -> int:
    from .starting import from_command_line

    return await from_command_line(session, words)


async def audit_directive(session: Session, args: str) -> None:
    from .starting import from_chat

    await from_chat(session, args)


async def audit_mode(turn: Turn) -> None:
    from .audit import run

    subject_id, _, revision = turn.args.partition(" ")
    await run(turn, subject_id, revision, focus=turn.written)


class AuditTool:
    """For `--serve-mcp`, which offers it only where it has a workspace."""

    name = "audit"

    def tool(self, session: Session) -> Tool | None:
        workspaces = session.service(Workspaces)
        if not (workspaces and workspaces(session).holds(session.folder)):
            return None
        properties = {name: {"type": "string", "description": text} for name, text in _ARGUMENTS.items()}
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return Tool(self.name, _FOR_AGENTS, schema, self._run, read_only=True)

    async def _run(self, use: ToolUse) -> dict[str, Any]:
        from .starting import from_client

        return await from_client(use.session, **use.arguments)


@hookimpl
def aia_modes() -> list[Mode]:
    return [Mode("audit", "", audit_mode, listed=False, restarts=lambda args: True)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ServedTool, AuditTool())]


@hookimpl
def aia_options() -> list[Action | Setting]:
    help = "Have the models review a change and check each finding; the exit status is 3 if any holds"
    return [
        Action(("--audit",), help, audit_action, arguments="[REVISION] [MESSAGE]"),
        Setting("audit.max_mb", float, 1.0, "Largest diff that an audit sends each model, in MB", minimum=0),
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Have the models review a change, by default the uncommitted one, and check each finding"
    return [Directive("audit", help, audit_directive, usage="[REVISION] [WHAT TO LOOK FOR]")]
