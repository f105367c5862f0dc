"""/plugins and --list-plugins."""

from __future__ import annotations

from aia import (
    Action,
    AiaError,
    Directive,
    Guard,
    Key,
    Listener,
    Middleware,
    Mode,
    PluginStatus,
    Provider,
    Reader,
    Service,
    Session,
    Setting,
    Status,
    TemplateHelper,
    ToolSource,
    columns,
    did_you_mean,
    hookimpl,
)


def _addition(item: object) -> str:
    match item:
        case Directive():
            return f"/{item.name}"
        case Mode():
            return f"mode {item.name}"
        case Provider():
            return f"provider {item.name}"
        case ToolSource():
            return f"tools {item.name}"
        case TemplateHelper():
            return f"helper {item.name}"
        case Setting() | Action() if item.flags:
            return item.flags[-1]
        case Service():
            return f"service {getattr(item.protocol, '__name__', item.protocol)}"
        case Reader():
            return f"reader {' '.join(item.suffixes)}"
        case Key():
            return f"key {item.keys}"
        case Guard() | Listener() | Middleware() | Status():
            return type(item).__name__.lower()
    return "settings"


def _row(session: Session, status: PluginStatus) -> tuple[str, str, str]:
    source = status.source
    plugin = status.plugin
    notes = []
    if plugin:
        adds = [
            *map(_addition, session.registry.added_by(plugin)),
            *(["robot names"] if plugin.names_robots else []),
        ]
        notes.append(", ".join(dict.fromkeys(adds)))
    elif not status.error:
        notes.append("disabled")
    if source.origin in ("directory", "installed"):
        notes.append(f"from {source.path or source.entry}")
    if status.error:
        notes.append(f"ERROR: {status.error}")
    return source.name, source.origin, "; ".join(filter(None, notes))


def listing(session: Session, _: str = "") -> str:
    # The user's own come last, where the eye is.
    statuses = sorted(session.host.plugins, key=lambda status: status.source.origin != "built-in")
    rows = [_row(session, status) for status in statuses]
    table = columns(rows, width=session.screen.out_width)
    return f"{table}\nPlugins directory: {session.settings['paths.plugins_dir']}"


def _names(session: Session) -> list[str]:
    return [status.source.name for status in session.host.plugins]


async def plugins(session: Session, args: str) -> None:
    if not args:
        return session.show(listing(session))
    command, *names = args.split()
    if command != "reload":
        raise AiaError("Usage: /plugins [reload [NAME...]]")
    for name in names:
        if name not in _names(session):
            raise AiaError(f"There is no plugin '{name}'.{did_you_mean(name, _names(session))}")
    await session.host.refresh(reload=names or _names(session))


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "plugins",
            "List the plugins, or reload some or all",
            plugins,
            usage="[reload [NAME...]]",
            complete=lambda session: ["reload", *_names(session)],
        )
    ]


@hookimpl
def aia_options() -> list[Action]:
    return [Action(("--list-plugins",), "List each plugin with its source and what it adds", listing)]
