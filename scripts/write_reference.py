"""Writes docs/reference.md from the registry, and docs/hooks.md from the source.

With --check it writes nothing, and fails if either page is stale.
"""

from __future__ import annotations

import ast
import difflib
import inspect
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import click

import aia
import aia.testing
from aia import Directive, Session, Setting, TemplateHelper, hookspecs
from aia.command.cli import OWN_FLAGS
from aia.command.help import rows_by_subject

DOCS = Path(__file__).parents[1] / "docs"
NOTE = "`make docs` writes this page from the code, so make any change there."
# A plugin reaches these through the session, and so has no need to import them.
PARTS_OF_A_SESSION = {
    "aia.settings.layers": ["Settings"],
    "aia.engine.inputs": ["Inputs"],
    "aia.host.registry": ["Registry"],
    "aia.base.secrets": ["Secrets"],
}
CONSTRUCTED = ("Session", "Plan", "Step", "ProviderError", "Incomplete", "ChatCompletions")
"""The plain classes that a plugin makes itself. AIA hands it the others."""

Function = ast.FunctionDef | ast.AsyncFunctionDef


def code(*texts: str) -> str:
    return ", ".join(f"`{text}`" for text in texts if text)


def table(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def escaped(cell: str) -> str:
        # Outside code, Markdown would take <NAME> for a tag.
        cell = re.sub(r"`[^`]*`|<", lambda match: "&lt;" if match[0] == "<" else match[0], cell)
        return " ".join(cell.split()).replace("|", "\\|")

    lines = [f"| {' | '.join(map(escaped, row))} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"## {title}\n\n{note}\n", *lines])


# docs/reference.md


def directive_rows(session: Session, *, modes: bool) -> Iterator[Sequence[str]]:
    for name, each in sorted(session.registry.directives.items()):
        if name == each.name and (name in session.registry.modes) == modes:
            yield code(f"/{name} {each.usage}".strip()), aliases(each), each.help


def aliases(directive: Directive) -> str:
    return code(*(f"/{alias}" for alias in directive.aliases))


def flag_rows(session: Session) -> list[Sequence[str]]:
    sections = rows_by_subject(session, OWN_FLAGS).values()
    return [(code(flags.strip()), help) for rows in sections for flags, help in rows]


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
            flags = code(*setting.flags, setting.negation)
            choices = f" ({code(*setting.choices)})" if setting.choices else ""
            yield code(key), default_of(setting), code(*setting.variables), flags, setting.help + choices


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
            "`aia [FLAGS] [MESSAGE | PROMPT_ID] [FILES]...`",
            ("Flag", "What it does"),
            flag_rows(session),
        ),
        table(
            "Settings",
            "[Settings](settings.md) tells where to set them, and which source wins.",
            ("Key", "Default", "Variables", "Flags", "Meaning"),
            setting_rows(session),
        ),
        table("Template helpers", "For the ERB tags of [prompts](prompts.md).", ("Helper", "Gives"), helpers),
    ]


# docs/hooks.md


@cache
def parsed(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(import_module(module)))


def signature(function: Function) -> str:
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    if "property" in decorators:
        return f"{function.name}: {ast.unparse(function.returns or ast.Constant(None))}"
    arguments = re.sub(r"^(self|cls)(, /)?(, |$)", "", ast.unparse(function.args))
    arguments = re.sub(r"(?<! )=", " = ", arguments)
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    prefix = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
    if "contextmanager" in decorators:
        return f"{prefix}with {function.name}({arguments})"
    return f"{prefix}{function.name}({arguments}){returns.removesuffix(' -> None')}"


def declarations(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt, str]]:
    """Each name that a module or a class defines, with its statement and its docstring."""
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, Function | ast.ClassDef):
            if not any(ast.unparse(each) == "overload" for each in node.decorator_list):
                yield node.name, node, ast.get_docstring(node) or ""
            if isinstance(node, Function) and node.name == "__init__":
                yield from (each for each in declarations(node.body) if is_attribute(each[1]))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            text = following.value if isinstance(following, ast.Expr) else None
            doc = inspect.cleandoc(str(text.value)) if isinstance(text, ast.Constant) else ""
            yield ast.unparse(target).removeprefix("self."), node, doc


def is_attribute(node: ast.stmt) -> bool:
    return bool(re.match(r"self\.\w+(:| =)", ast.unparse(node)))


def spelling(name: str, node: ast.stmt) -> str:
    if isinstance(node, Function):
        return signature(node)
    if is_attribute(node):
        return f"{name}: {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else name
    return ast.unparse(node)


def item(text: str, doc: str) -> str:
    return f"- {code(text)}{': ' + ' '.join(doc.split()) if doc else ''}"


def class_entry(node: ast.ClassDef, doc: str) -> Iterator[str]:
    bases = ", ".join(map(ast.unparse, node.bases))
    yield f"### {node.name}"
    yield f"{f'({code(bases)}) ' if bases else ''}{doc}".strip()
    yield "\n".join(
        item(spelling(name, member).replace("__init__", node.name), member_doc)
        for name, member, member_doc in declarations(node.body)
        if (name == "__init__" and node.name in CONSTRUCTED) or not name.startswith("_")
    )


def module_entry(module: str, names: Sequence[str]) -> Iterator[str]:
    public = [each for each in declarations(parsed(module).body) if each[0] in names]
    yield f"## {module.rpartition('.')[2].replace('_', ' ').capitalize()}"
    yield (ast.get_docstring(parsed(module)) or "").partition("\n\n")[0]
    yield "\n".join(
        item(spelling(name, node), doc) for name, node, doc in public if not isinstance(node, ast.ClassDef)
    )
    for _, node, doc in public:
        if isinstance(node, ast.ClassDef):
            yield from class_entry(node, doc)


def public_names() -> dict[str, list[str]]:
    """By the module that defines them."""
    modules: dict[str, list[str]] = {}
    for node in parsed("aia").body:
        if isinstance(node, ast.ImportFrom) and node.module and node.module != hookspecs.__name__:
            modules.setdefault(node.module, []).extend(each.name for each in node.names)
    for module, names in PARTS_OF_A_SESSION.items():
        modules.setdefault(module, []).extend(names)
    return {**modules, "aia.testing": aia.testing.__all__}


def built_in_users(session: Session, hook: str) -> list[str]:
    kinds = hookspecs.RETURNS.get(hook)
    return [
        plugin.name
        for plugin in session.registry.plugins
        if (any(isinstance(each, kinds) for each in plugin.adds) if kinds else plugin.names_robots)
    ]


def hooks(session: Session) -> list[str]:
    parts = [
        "# Hooks, events and the public API",
        f"[Writing plugins](writing-plugins.md) and the [Python API](python-api.md) have examples. {NOTE}",
        "The test kit is in `aia.testing`, and all else is in `aia`. `Settings`, `Inputs`, `Registry` and "
        "`Secrets` need no import: a session has one of each.",
        "## Hooks",
        (hookspecs.__doc__ or "").partition("\n\n")[2].strip(),
    ]
    for name, node, doc in declarations(parsed(hookspecs.__name__).body):
        if isinstance(node, Function):
            users = f"Built-ins that use it: {', '.join(built_in_users(session, name))}."
            parts += [f"### {name}", code(signature(node)), doc, users]
    return [*parts, *(part for each in public_names().items() for part in module_entry(*each))]


def pages() -> dict[Path, str]:
    """The same on every machine: no config, variables or plugins of the user's have a say."""
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, {"HOME": home}, clear=True):
        statuses = Session().host.plugins
        others = [status.source.name for status in statuses if status.source.origin != "built-in"]
        session = Session(settings={"plugins.disabled": others})
        if broken := [status.source.name for status in session.host.plugins if status.error]:
            sys.exit(f"These plugins do not load, and would be missing from the pages: {', '.join(broken)}")
        parts = {"reference.md": reference(session), "hooks.md": hooks(session)}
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
