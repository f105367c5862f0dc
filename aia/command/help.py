"""--help: examples, the modes, and the flags by subject."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from textwrap import wrap

from aia.engine.session import Session
from aia.host.loading import Plugin
from aia.kit.flags import general_settings, takes_value
from aia.spec.options import Action, Setting

_OPENING = """\
Usage: aia [FLAGS] [MESSAGE | PROMPT_ID] [FILES]...

Ask one model, or a crew of them.

  aia "why is the sky blue?"             one answer
  git diff | aia "review this"           with piped text
  aia -m gpt,sonnet "tabs or spaces?"    from two models
  aia PROMPT_ID FILES...                 with a prompt file
  aia --chat                             a conversation; /help lists its directives"""

_GENERAL = "General"
_FLAG_COLUMN = 34
_WIDEST = 110

Row = tuple[str, str]


def help_text(session: Session, own: Sequence[Setting | Action]) -> str:
    modes = [mode for mode in session.registry.modes.values() if mode.listed]
    sections = {"Modes, for --mode NAME": [(f"{mode.name} {mode.usage}", mode.help) for mode in modes]}
    sections |= rows_by_subject(session, own)
    width = min(max(shutil.get_terminal_size().columns, 60), _WIDEST)
    parts = ["\n".join([f"{title}:", *_lines(rows, width)]) for title, rows in sections.items() if rows]
    return "\n\n".join([_OPENING, *parts])


def rows_by_subject(session: Session, own: Sequence[Setting | Action]) -> dict[str, list[Row]]:
    """Each flag with its help, under its plugin's subject. An action's own options follow it, indented."""
    registry = session.registry
    subjects = {
        id(item): _subject(plugin) for plugin in registry.plugins for item in registry.added_by(plugin)
    }
    sections: dict[str, list[Row]] = {}
    items: list[Setting | Action] = [*general_settings(session), *registry.all(Action), *own]
    for item in items:
        subject = subjects.get(id(item)) or _kernel_subject(item)
        rows = sections.setdefault(subject, [])
        rows += _rows(item)
        for option in item.options if isinstance(item, Action) else ():
            rows += [(f"  {flags}", help) for flags, help in _rows(option)]
    return dict(sorted(sections.items(), key=lambda section: (section[0] != _GENERAL, section[0])))


def _subject(plugin: Plugin) -> str:
    """A built-in's group, or else the plugin's own name."""
    if plugin.source.origin == "built-in":
        return plugin.source.package.split(".")[1].capitalize()
    return f"Plugin {plugin.name}"


def _kernel_subject(item: Setting | Action) -> str:
    section = item.key.partition(".")[0] if isinstance(item, Setting) else ""
    return {"llm": "Models", "prompts": "Prompts", "output": "Output"}.get(section, _GENERAL)


def _rows(item: Setting | Action) -> Iterator[Row]:
    negation = item.negation if isinstance(item, Setting) else ""
    if not item.flags:
        if negation:
            yield negation, item.help
        return
    flags = ", ".join(item.flags)
    if takes_value(item, item.flags[0]):
        choices = "|".join(item.choices) if isinstance(item, Setting) else ""
        flags += f" {item.metavar or choices or 'TEXT'}"
    if isinstance(item, Action) and item.arguments:
        flags += f" {item.arguments}"
    yield (f"{flags} / {negation}" if negation else flags), item.help


def _lines(rows: Sequence[Row], width: int) -> Iterator[str]:
    for name, help in rows:
        margin = f"  {name}"
        if len(margin) > _FLAG_COLUMN - 2:
            yield margin
            margin = ""
        for line in wrap(help, width - _FLAG_COLUMN, break_on_hyphens=False) or [""]:
            yield (margin.ljust(_FLAG_COLUMN) + line).rstrip()
            margin = ""
