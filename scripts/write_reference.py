"""Writes docs/reference.md from the registry, and docs/hooks.md from the source.

With --check it writes nothing, and fails if either page is stale.
"""

from __future__ import annotations

import difflib
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import click
from api_reference import NOTE, code, hooks_page

from aia import Directive, Session, Setting, TemplateHelper
from aia.command.cli import OWN_FLAGS
from aia.command.help import rows_by_subject

DOCS = Path(__file__).parents[1] / "docs"


def table(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def escaped(cell: str) -> str:
        # Outside code, Markdown would take <NAME> for a tag.
        cell = re.sub(r"`[^`]*`|<", lambda match: "&lt;" if match[0] == "<" else match[0], cell)
        return " ".join(cell.split()).replace("|", "\\|")

    lines = [f"| {' | '.join(map(escaped, row))} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"## {title}\n\n{note}\n", *lines])


def directive_rows(session: Session, *, modes: bool) -> Iterator[Sequence[str]]:
    for name, each in sorted(session.registry.directives.items()):
        if name == each.name and (name in session.registry.modes) == modes:
            yield code(f"/{name} {each.usage}".strip()), aliases(each), each.help


def aliases(directive: Directive) -> str:
    return code(*(f"/{alias}" for alias in directive.aliases))


def flag_rows(session: Session) -> list[Sequence[str]]:
    """Those that the table of settings lacks."""
    listed = {
        flag for each in session.settings.declared.values() if not each.for_this_run for flag in each.flags
    }
    rows = (row for section in rows_by_subject(session, OWN_FLAGS).values() for row in section)
    return [
        (code(flags.strip()), help) for flags, help in rows if listed.isdisjoint(re.findall(r"[\w-]+", flags))
    ]


def default_of(setting: Setting) -> str:
    value = setting.default() if callable(setting.default) else setting.default
    if isinstance(value, list | tuple):
        return code(",".join(map(str, value)))
    if isinstance(value, bool):
        return code(str(value).lower())
    if value in (None, {}):
        return ""
    return code(f"{value:g}" if isinstance(value, float) else str(value).replace(str(Path.home()), "~"))


def setting_rows(session: Session) -> Iterator[Sequence[str]]:
    for key, setting in sorted(session.settings.declared.items()):
        if not setting.for_this_run:
            names = code(*setting.flags, setting.negation, *setting.env)
            choices = f" ({code(*setting.choices)})" if setting.choices else ""
            yield code(key), default_of(setting), names, setting.help + choices


def reference(session: Session) -> list[str]:
    helpers = sorted((code(each.name), each.help) for each in session.registry.all(TemplateHelper))
    return [
        "# Reference",
        f"What the built-in plugins give. `/help`, `aia --help` and `/config` show your own as well. {NOTE}",
        table(
            "Directives",
            "Typed at the start of a line in a chat.",
            ("Directive", "Aliases", "What it does"),
            directive_rows(session, modes=False),
        ),
        table(
            "Modes",
            "The directive arms a mode for the next message. `--mode NAME` applies it to every message.",
            ("Mode", "Aliases", "What it does"),
            directive_rows(session, modes=True),
        ),
        table(
            "Flags",
            "`aia [FLAGS] [MESSAGE | PROMPT_ID] [FILES]...` also takes each [setting](#settings)'s flags.",
            ("Flag", "What it does"),
            flag_rows(session),
        ),
        table(
            "Settings",
            "[Settings](settings.md) tells where to set them, and which source wins. "
            "Each also has a variable: that of `llm.top_p` is `AIA_LLM__TOP_P`.",
            ("Key", "Default", "Flags and other variables", "Meaning"),
            setting_rows(session),
        ),
        table("Template helpers", "For the ERB tags of [prompts](prompts.md).", ("Helper", "Gives"), helpers),
    ]


def pages() -> dict[Path, str]:
    """The same on every machine: no config, variables or plugins of the user's have a say."""
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, {"HOME": home}, clear=True):
        statuses = Session().host.plugins
        others = [status.source.name for status in statuses if status.source.origin != "built-in"]
        session = Session(settings={"plugins.disabled": others})
        if broken := [status.source.name for status in session.host.plugins if status.error]:
            sys.exit(f"These plugins do not load, and would be missing from the pages: {', '.join(broken)}")
        parts = {"reference.md": reference(session), "hooks.md": hooks_page()}
    return {DOCS / name: "\n\n".join(filter(None, each)) + "\n" for name, each in parts.items()}


@click.command(help=__doc__)
@click.option("--check", is_flag=True)
def main(check: bool) -> None:
    for path, text in pages().items():
        if not check:
            path.write_text(text, encoding="utf-8")
        elif (saved := path.read_text(encoding="utf-8")) != text:
            changes = difflib.unified_diff(saved.splitlines(), text.splitlines(), n=0, lineterm="")
            sys.exit("\n".join([f"docs/{path.name} is stale. Run `make docs`.", *changes]))


if __name__ == "__main__":
    main()
