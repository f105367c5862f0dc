"""/help, from the registry."""

from __future__ import annotations

from aia import AiaError, Directive, Key, Session, columns, did_you_mean, hookimpl

_WIDEST_USAGE = 28
_KEYS = (
    ("Tab", "Complete a directive, a model, an @name or a path"),
    ("Alt+Enter", "Add a line"),
    ("Ctrl+C", "Stop an answer, clear the line, disarm a mode, or end the chat"),
)


def _aliases(directive: Directive) -> str:
    return f" ({', '.join('/' + alias for alias in directive.aliases)})" if directive.aliases else ""


def _usage(directive: Directive) -> str:
    return f"/{directive.name} {directive.usage}".strip()


def _row(directive: Directive) -> tuple[str, str]:
    usage = _usage(directive)
    shown = usage if len(usage) <= _WIDEST_USAGE else f"/{directive.name} …"
    return shown, directive.help + _aliases(directive)


def show_help(session: Session, args: str) -> None:
    directives, modes = session.directives, session.registry.modes
    if name := args.removeprefix("/").lower():
        if name not in directives:
            raise AiaError(f"There is no directive /{name}.{did_you_mean(name, directives)}")
        directive = directives[name]
        return session.show(f"{_usage(directive)}{_aliases(directive)}\n  {directive.help}")
    listed = sorted((each for name, each in directives.items() if name == each.name.lower()), key=_usage)
    for heading, arms in (("Directives:", False), ("\nModes, for the next message:", True)):
        if rows := [_row(each) for each in listed if (each.name in modes) == arms]:
            session.show(f"{heading}\n{columns(rows, '  ', session.screen.width)}")
    keys = [*_KEYS, *((key.keys, key.help) for key in session.registry.all(Key))]
    session.show(f"\nKeys:\n{columns(keys, '  ', session.screen.width)}")
    session.show("\n/help NAME shows one directive.")


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "help",
            "List every directive and its aliases",
            show_help,
            usage="[NAME]",
            complete=lambda session: sorted(session.directives),
        )
    ]
