"""The text of docs/hooks.md, from the source.

A name is public if it is in `aia.__all__` or `aia.testing.__all__`. A plain class marks its public members
in `__public__`; in a named tuple, a protocol, an error or the test kit, all that lack an underscore are.
"""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import NamedTuple

from api_topics import EVENT_ORDER, GLOSSARY, TOPICS

import aia
import aia.testing
from aia import hookspecs

NOTE = "`make docs` writes this page from the code, so make any change there."
# A plugin reaches these through the session, and so has no need to import them.
PARTS_OF_A_SESSION = {
    "Settings": "aia.settings.layers",
    "Inputs": "aia.engine.inputs",
    "Host": "aia.host.host",
    "Registry": "aia.host.registry",
    "Secrets": "aia.base.secrets",
}
CONSTRUCTED = ("Session", "Plan", "Step", "ProviderError", "Incomplete", "ChatCompletions", "ModelServer")
"""The plain classes that a plugin makes itself. AIA hands it the others."""

_UNSAID_BASES = ("NamedTuple", "PluginContext", "Router")

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Declaration(NamedTuple):
    name: str
    node: ast.stmt
    doc: str


def code(*texts: str) -> str:
    return ", ".join(f"`{text}`" for text in texts if text)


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


@cache
def modules_by_name() -> dict[str, str]:
    """Each public name and hook, with the module that defines it."""
    imports = [node for node in ast.walk(parsed("aia")) if isinstance(node, ast.ImportFrom)]
    modules = {each.name: node.module or "" for node in imports for each in node.names}
    return {
        **{name: modules[name] for name in aia.__all__},
        **{name: hookspecs.__name__ for name in vars(hookspecs) if name.startswith("aia_")},
        **PARTS_OF_A_SESSION,
        **dict.fromkeys(aia.testing.__all__, aia.testing.__name__),
    }


def declaration(name: str, module: str = "") -> Declaration:
    found = declarations(parsed(module or modules_by_name()[name]).body)
    return next(Declaration(*each) for each in found if each[0] == name)


def members(name: str) -> Iterator[Declaration]:
    """A class's public members, with those that it has from bases that are not public themselves."""
    kind = getattr(import_module(modules_by_name()[name]), name)
    hidden_bases = [
        base
        for base in kind.__mro__[1:]
        if base.__module__.startswith("aia.") and base.__name__ not in aia.__all__
    ]
    seen = set()
    for each in (kind, *hidden_bases):
        node = declaration(each.__name__, each.__module__).node
        assert isinstance(node, ast.ClassDef)
        marked = vars(each).get("__public__")
        for member in map(Declaration._make, declarations(node.body)):
            is_public = member.name in marked.split() if marked else not member.name.startswith("_")
            is_constructor = member.name == "__init__" and each.__name__ in CONSTRUCTED
            if (is_public or is_constructor) and member.name not in seen:
                seen.add(member.name)
                yield member


def public_names() -> list[str]:
    """Every public name, with members as `Class.member`."""
    names = list(modules_by_name())
    for name in modules_by_name():
        if isinstance(declaration(name).node, ast.ClassDef):
            names += [f"{name}.{member.name}" for member in members(name) if member.name != "__init__"]
    return sorted(names)


def class_entry(name: str, node: ast.ClassDef, doc: str) -> Iterator[str]:
    bases = [ast.unparse(base) for base in node.bases if ast.unparse(base) not in _UNSAID_BASES]
    yield f"### {name}"
    yield f"({code(', '.join(bases))}) {doc}".strip() if bases else doc
    spelt = [(spelling(n, member).replace("__init__", name), text) for n, member, text in members(name)]
    lines = []
    for is_explained, group in groupby(spelt, key=lambda each: bool(each[1])):
        run = list(group)
        lines += [item(*each) for each in run] if is_explained else [f"- {code(*(text for text, _ in run))}"]
    yield "\n".join(lines)


def topic_entry(names: list[str]) -> Iterator[str]:
    """Hooks and classes under headings of their own, after a list of the other names."""
    entries = list(map(declaration, names))
    headed = [each for each in entries if isinstance(each.node, ast.ClassDef) or each.name.startswith("aia_")]
    yield "\n".join(item(spelling(each.name, each.node), each.doc) for each in entries if each not in headed)
    for name, node, doc in headed:
        if isinstance(node, ast.ClassDef):
            yield from class_entry(name, node, doc)
        elif isinstance(node, Function):
            yield from (f"### {name}", code(signature(node)), doc)


def names_by_topic() -> dict[str, list[str]]:
    """A topic lists names, and modules that stand for all their other names."""
    left = dict(modules_by_name())
    topics = {
        title: [word for word in words.split() if left.pop(word, None)] for title, words in TOPICS.items()
    }
    for title, words in TOPICS.items():
        modules = tuple(word for word in words.split() if word.startswith("aia."))
        topics[title] += [name for name in list(left) if left[name].startswith(modules) and left.pop(name)]
    if left:
        raise SystemExit(f"scripts/api_topics.py has no topic for: {', '.join(left)}")
    return topics


def hooks_page() -> list[str]:
    topics = names_by_topic()
    anchors = {title: re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in topics}
    parts = [
        "# Hooks, events and the public API",
        f"[Writing plugins](writing-plugins.md) and the [Python API](python-api.md) have examples. {NOTE}",
        "Only the names on this page are public. The test kit is in `aia.testing`, and all else is in `aia`. "
        f"A session has one each of {code(*PARTS_OF_A_SESSION)}, so they need no import. "
        "A class that lists only fields is a named tuple, which takes them in that order.",
        "\n".join(f"- [{title}](#{anchor})" for title, anchor in anchors.items()),
        GLOSSARY,
        "## Hooks",
        (hookspecs.__doc__ or "").partition("\n\n")[2].strip(),
        EVENT_ORDER,
    ]
    for title, names in topics.items():
        parts += [f"## {title}", *topic_entry(names)]
    return parts
