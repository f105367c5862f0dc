"""YAML, and Markdown with YAML front matter."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from aia.base.errors import AiaError
from aia.base.text import split_lines

_SLIPS = {
    r"^ *\t": " Indent with spaces, not tabs.",
    r"(^ *|:)\xa0": " It has a no-break space where a plain one belongs.",
    r"^```": " Remove the Markdown fence.",
}


class Document(NamedTuple):
    """A prompt, a role or a skill."""

    path: Path
    meta: dict[str, Any]
    body: str
    first_line: int
    """The line of the file on which the body starts."""
    front_matter: str = ""
    """The YAML of `meta`, as it is written."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The default of each parameter that it declares. `None` marks a required one."""
        declared = self.meta.get("parameters") or {}
        if isinstance(declared, list) and all(isinstance(name, str) for name in declared):
            return dict.fromkeys(declared)
        if not isinstance(declared, dict):
            raise AiaError(f"{self.path}: `parameters` takes indented lines of the form `name: default`.")
        return {str(name): default for name, default in declared.items()}


@cache
def _strict_loader() -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            """PyYAML would silently drop the first of two sections with one name."""
            seen = set()
            for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
                if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                    if key.value in seen:
                        raise yaml.MarkedYAMLError(
                            None, None, f"'{key.value}' is given twice", key.start_mark
                        )
                    seen.add(key.value)
                    key.tag = key.tag.replace(":bool", ":str")  # the keys `on` and `no` are words
            return super().construct_mapping(node, deep)

    return Loader


def parse_yaml(text: str, name: str, first_line: int = 1) -> Any:
    """The data in a YAML text. An error gives `name` and the line."""
    import yaml

    try:
        return yaml.load(text, Loader=_strict_loader())
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.line if error.problem_mark else 0
        nearby = "\n".join(split_lines(text)[max(at - 1, 0) : at + 1])
        hint = next((hint for slip, hint in _SLIPS.items() if re.search(slip, nearby, re.MULTILINE)), "")
        raise AiaError(f"{name}, line {first_line + at}: broken YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise AiaError(f"{name}: broken YAML: {' '.join(str(error).split())}") from None


def parse_mapping(text: str, name: str, first_line: int = 1) -> dict[str, Any]:
    data = parse_yaml(text, name, first_line)
    if data is not None and not isinstance(data, dict):
        raise AiaError(f"{name}, line {first_line}: expected YAML lines of the form `key: value`.")
    return {str(key): value for key, value in (data or {}).items()}


def parse_document(text: str, path: Path) -> Document:
    """Splits off a shebang line and the front matter."""
    lines = split_lines(text)
    start = 1 if lines[0].startswith("#!") else 0
    rest = "\n".join(lines[start:])
    lead = re.match(r"(?:\s*+<!--.*?-->)*+\s*+", rest, re.DOTALL)  # comments may stand before it
    opening = start + lead[0].count("\n") if lead else start
    if opening == len(lines) or lines[opening].strip() != "---":
        return Document(path, {}, rest, start + 1)
    closing = next((n for n in range(opening + 1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)
    if closing is None:
        raise AiaError(f"{path}, line {opening + 1}: the front matter has no closing `---`.")
    front_matter = "\n".join(lines[opening + 1 : closing]) + "\n"
    meta = parse_mapping(front_matter, str(path), opening + 2)
    return Document(path, meta, "\n".join(lines[closing + 1 :]), closing + 2, front_matter)
