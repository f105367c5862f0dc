"""/orchestrate: the chief plans layers, a lead splits each into tasks, and specialists write the files."""

from __future__ import annotations

from aia import Mode, Turn, hookimpl


async def orchestrate(turn: Turn) -> None:
    from .build import build

    await build(turn)


@hookimpl
def aia_modes() -> list[Mode]:
    return [
        Mode(
            "orchestrate",
            "Build an application from the requirements in the next message, in a new directory",
            orchestrate,
            ("orch",),
            title="Orchestration",
            arm=lambda *_: "Orchestration mode enabled. Your next prompt is the application requirements.",
            changes_files=True,
        )
    ]
