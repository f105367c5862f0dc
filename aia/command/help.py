"""`-h`, which fits one screen, and `--help`: examples, the modes, and all flags by subject."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence

from aia.base.drawing import definitions
from aia.command.parameters import Declaration, general_settings, takes_value
from aia.engine.session import Session
from aia.host.loading import Plugin
from aia.spec.options import Action, Setting

_USAGE = """\
Usage: aia [FLAGS] [MESSAGE | PROMPT_ID] [FILES]...

Ask one model, or a crew of them. With no arguments, start a chat."""

_EXAMPLES = {
    "aia why is the sky blue": "Ask one model",
    'git diff | aia "review this"': "Send piped text along",
    'aia -m gpt,sonnet "tabs or spaces?"': "Watch two answer side by side",
    'aia -m gpt,sonnet --mode debate "SQL or not?"': "Have them argue, then conclude",
    'aia --sandbox -m gpt,sonnet --mode "compete pytest" "fix it"': "Keep the fix that passes",
    "aia --audit HEAD": "Review a commit, and check each finding",
    'aia --docs ~/notes "what did we decide?"': "Answer from your own files",
    'aia --eval quiz.csv --arm "-m gpt" --arm "-m sonnet"': "Measure which is better",
    "aia -w -m gpt,sonnet --acp": "Work as a crew inside your editor",
}
_SHORT_EXAMPLES = 3
_CLOSING = "In a chat, /help lists the directives.\nTo read this from the top: aia --help | less"

_EVERYDAY = "Everyday"
_MODES = "Modes, for --mode NAME"
# Each flag by its last name, the most used first. One that is not here follows its plugin's subject.
_SUBJECTS = {
    _EVERYDAY: "--model --mode --chat --continue --workspace --audit --docs --execute -h --help",
    _MODES: "",
    "Crews, roles and skills": """--consensus --role --skills --system-prompt --list-roles --list-skills
        --skills-dir""",
    "Models": """--set-key --available-models --list-providers --provider --effort --thinking --web-search
        --temperature --max-tokens --top-p --frequency-penalty --presence-penalty --option""",
    "Saved chats": "--resume --show --list-sessions --delete-session --auto-compact --save --history-file",
    "Cost": "--cost --tokens --max-cost --usage",
    "Documents": "--search --forget-index --raw-html",
    "Prompts": """--fuzzy --list-prompts --param --next --pipeline --track-pipeline --as-prompt --prompts-dir
        --erb""",
    "Tools": """--tools --list-tools --allowed-tools --rejected-tools --mcp --mcp-list --mcp-login --mcp-use
        --mcp-skip --no-mcp --concurrent-auto""",
    "What may run": "--tool-approval --allow --sandbox --shell --allow-python-eval --allow-ruby-eval",
    "Output": """--output --json --schema --extract --append --markdown --files-dir --speak --voice
        --speak-command""",
    "Scripts, batches and servers": "--script --each --eval --acp --serve --serve-mcp",
    "Plugins": "--list-plugins --install --uninstall --new-plugin",
    "Setup and trouble": "--config-file --dump --completion --verbose --log-to --debug --version",
}
_FLAG_COLUMN = 34
_WIDEST = 110

Row = tuple[str, str]


def short_help(session: Session, own: Sequence[Declaration]) -> str:
    """One screen of 80 by 24: a few examples, and the flags of daily use."""
    rows = [(flags.partition(" / ")[0], help) for flags, help in rows_by_subject(session, own)[_EVERYDAY]]
    rows = [(flags, help) for flags, help in rows if flags != "-h" and not flags.startswith(" ")]
    column = max(len(flags) for flags, _ in rows) + 4
    examples = [f"  {command}" for command in list(_EXAMPLES)[:_SHORT_EXAMPLES]]
    return "\n\n".join([_USAGE, "\n".join(examples), "\n".join(definitions(rows, _width(), column))])


def full_help(session: Session, own: Sequence[Declaration]) -> str:
    width = _width()
    sections = rows_by_subject(session, own)
    modes = [mode for mode in session.registry.modes.values() if mode.listed]
    sections[_MODES] = [(f"{mode.name} {mode.usage}", mode.help) for mode in modes]
    parts = [_USAGE, "\n".join(_example_lines(width))]
    for title, rows in sections.items():
        if rows:
            parts.append("\n".join([f"{title}:", *definitions(rows, width, _FLAG_COLUMN)]))
    return "\n\n".join([*parts, _CLOSING])


def rows_by_subject(session: Session, own: Sequence[Declaration]) -> dict[str, list[Row]]:
    """Each flag with its help, in the order of `--help`. An action's own options follow it, indented."""
    registry = session.registry
    plugins = {id(item): plugin for plugin in registry.plugins for item in registry.added_by(plugin)}
    subjects = {flag: subject for subject, flags in _SUBJECTS.items() for flag in flags.split()}
    places = {flag: place for place, flag in enumerate(subjects)}
    sections: dict[str, list[Row]] = {subject: [] for subject in _SUBJECTS}
    items: list[Declaration] = [*general_settings(session), *registry.all(Action), *own]
    for item in sorted(items, key=lambda item: places.get(_name(item), len(places))):
        subject = subjects.get(_name(item)) or _subject(plugins.get(id(item)))
        rows = sections.setdefault(subject, [])
        rows += _rows(item)
        for option in item.options if isinstance(item, Action) else ():
            rows += [(f"  {flags}", help) for flags, help in _rows(option)]
    return sections


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), _WIDEST)


def _subject(plugin: Plugin | None) -> str:
    """The heading for a plugin's flags: a built-in's group, or else the plugin's own name."""
    if plugin is None:
        return "Other"
    if plugin.source.origin == "built-in":
        return plugin.source.package.split(".")[1].capitalize()
    return f"Plugin {plugin.name}"


def _name(item: Declaration) -> str:
    if item.flags:
        return item.flags[-1]
    return item.negation if isinstance(item, Setting) else ""


def _example_lines(width: int) -> Iterator[str]:
    """Each command with what it does, beside it if all have room, and otherwise above it."""
    column = max(map(len, _EXAMPLES))
    beside = column + max(map(len, _EXAMPLES.values())) + 6 <= width
    for command, meaning in _EXAMPLES.items():
        yield f"  {command:{column}}  # {meaning}" if beside else f"  # {meaning}\n  {command}"


def _rows(item: Declaration) -> Iterator[Row]:
    negation = item.negation if isinstance(item, Setting) else ""
    if not item.flags:
        if negation:
            yield negation, item.help
        return
    flags = ", ".join(item.flags)
    if takes_value(item):
        choices = "|".join(item.choices) if isinstance(item, Setting) else ""
        flags += f" {item.metavar or choices or 'TEXT'}"
    if isinstance(item, Action) and item.arguments:
        flags += f" {item.arguments}"
    if negation:
        flags += f" / {negation}"
    yield flags, item.help
