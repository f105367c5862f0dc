"""/help, from the registry."""

from __future__ import annotations

from aia import AiaError, Directive, Key, Session, columns, did_you_mean, hookimpl

_WIDEST_USAGE = 28
_WIDE_SCREEN = 80
_MODES = "Modes, for the next message"
# The dozen of daily use come first. A directive that is not here is listed under "More".
_SUBJECTS = {
    "Everyday": "model retry continue undo redo diff audit attach edit copy clear exit",
    "Add to the conversation": "insert paste webpage docs shell include skill resource python ruby",
    "The crew": "robots add_recruit reskill drop_recruit compare skills",
    _MODES: "verify debate consensus cascade decompose delegate spawn compete orchestrate concurrent",
    "With modes": "drafts off",
    "This chat": "review compact checkpoint checkpoints restore name fork export cost",
    "Code, tools and tasks": "workspace tools mcp task tasks plan",
    "Settings": "config models effort temperature top_p plugins help",
}
_CLOSING = """\
Start a line with @NAME to ask one robot, or with ! to run a command.
/help NAME shows one directive in full. To see a crew at work, try:
  /add_recruit critic You find the flaws.
  /debate Tabs or spaces?"""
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
    directives = session.directives
    if name := args.removeprefix("/").lower():
        if name not in directives:
            raise AiaError(f"There is no directive /{name}.{did_you_mean(name, directives)}")
        directive = directives[name]
        return session.show(f"{_usage(directive)}{_aliases(directive)}\n  {directive.help}")
    sections = {title: list(map(_row, group)) for title, group in _by_subject(session).items()}
    sections["Keys"] = [*_KEYS, *((key.keys, key.help) for key in session.registry.all(Key))]
    # Everything is lined up at one column, unless the screen is too narrow to spare the room.
    column = _WIDEST_USAGE if session.screen.width >= _WIDE_SCREEN else 0
    for title, rows in sections.items():
        if rows:
            padded = [(name.ljust(column), help) for name, help in rows]
            session.show(f"{title}:\n{columns(padded, '  ', session.screen.width)}\n")
    session.show(_CLOSING)


def _by_subject(session: Session) -> dict[str, list[Directive]]:
    left = {name: each for name, each in sorted(session.directives.items()) if name == each.name.lower()}
    groups = {
        subject: [left.pop(name) for name in names.split() if name in left]
        for subject, names in _SUBJECTS.items()
    }
    for each in left.values():
        subject = _MODES if each.name in session.registry.modes else "More"
        groups.setdefault(subject, []).append(each)
    return groups


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "help",
            "List the directives, or show one",
            show_help,
            usage="[NAME]",
            complete=lambda session: sorted(session.directives),
        )
    ]
