"""How hard models think. Each provider puts the level in its own terms."""

from __future__ import annotations

from aia import Directive, Session, Setting, hookimpl

LEVELS = ("none", "low", "medium", "high", "max")
KEY = "llm.effort"


def effort(session: Session, level: str) -> None:
    """Shows the level, or sets it."""
    if level.lower() == "default":
        session.settings.set(KEY, None)
    elif level:
        session.settings.set(KEY, level)
    current = session.settings[KEY] or "each model's default"
    session.show(f"Effort: {current}.")


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            KEY,
            str,
            None,
            "How hard the model thinks: none, low, medium, high or max",
            ("--effort",),
            metavar="LEVEL",
            choices=LEVELS,
            saved=True,
            per_request=True,
        )
    ]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "effort",
            "Show or set how hard models think: none, low, medium, high, max or default",
            effort,
            usage="[LEVEL]",
            complete=lambda session: (*LEVELS, "default"),
        )
    ]
