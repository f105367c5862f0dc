"""Reading a schema file, with the neighbouring files that it refers to, into one schema."""

from __future__ import annotations

import copy
import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml
from jsonschema import SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from aia import AiaError, Session, parse_yaml, shorten

_ONLY_FOR_A_WHOLE_FILE = ("$id", "$schema", "$defs", "definitions")


class _JsonLoader(yaml.CSafeLoader):
    """Takes as text what JSON would not spell so, as in `enum: [yes, no, 007, 10:30]`."""


def _json_or_text(loader: _JsonLoader, node: yaml.ScalarNode) -> Any:
    try:
        return json.loads(node.value.lower())
    except ValueError:
        return node.value


for _kind in ("bool", "int", "timestamp"):
    _JsonLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", _json_or_text)


def read(session: Session, path: Path) -> dict[str, Any]:
    """A provider cannot follow a `$ref` to a file, so what that leads to is copied into `$defs`."""
    return _Bundle(session, path).schema


class _Bundle:
    def __init__(self, session: Session, path: Path) -> None:
        self._session = session
        self._root = os.path.abspath(path)
        self.schema = _read_file(session, path)
        self._dialect = specification_with(self.schema.get("$schema", ""), default=DRAFT202012)
        self._files = {self._root: self.schema}
        self._names: dict[tuple[str, str], str] = {}
        self._copies: dict[str, Any] = {}
        resource = self._dialect.create_resource(self.schema)
        self._mend(resource, path, Registry().resolver_with_root(resource))
        if self._copies:
            self.schema["$defs"] = self.schema.get("$defs", {}) | self._copies

    def _mend(self, part: Resource[Any], path: Path, resolver: Any = None) -> None:
        """Rewrites each `$ref` in a part of a file, unless the root's `resolver` can follow it as it is."""
        reference = part.contents.get("$ref") if isinstance(part.contents, dict) else None
        if isinstance(reference, str) and not (resolver and _leads_somewhere(resolver, reference)):
            part.contents["$ref"] = self._local(reference, path)
        for inner in part.subresources():
            self._mend(inner, path, resolver and resolver.in_subresource(inner))

    def _local(self, reference: str, referrer: Path) -> str:
        address = urlsplit(reference)
        if address.scheme or address.netloc:
            raise AiaError(
                f"{referrer}: AIA does not fetch the $ref {shorten(reference)}. "
                "Save that schema beside this one, and refer to its file."
            )
        path = referrer.parent / unquote(address.path) if address.path else referrer
        file = os.path.abspath(path)
        if file not in self._files:
            self._files[file] = _read_file(self._session, path)
        resolver = Registry().resolver_with_root(self._dialect.create_resource(self._files[file]))
        if not _leads_somewhere(resolver, f"#{address.fragment}"):
            raise AiaError(f"{referrer}: the $ref {shorten(reference)} leads to nothing.")
        if file == self._root:
            return f"#{address.fragment}"
        if (file, address.fragment) not in self._names:
            self._copy(resolver.lookup(f"#{address.fragment}").contents, path, address.fragment)
        return f"#/$defs/{self._names[file, address.fragment]}"

    def _copy(self, target: Any, path: Path, fragment: str) -> None:
        name = re.sub(r"\W", "_", fragment.rpartition("/")[2] or path.stem, flags=re.ASCII)
        while name in self._copies or name in self.schema.get("$defs", ()):
            name += "_"
        if isinstance(target, dict):
            target = {key: part for key, part in target.items() if key not in _ONLY_FOR_A_WHOLE_FILE}
        self._names[os.path.abspath(path), fragment] = name
        self._copies[name] = copy.deepcopy(target)
        self._mend(self._dialect.create_resource(self._copies[name]), path)


def _leads_somewhere(resolver: Any, reference: str) -> bool:
    try:
        resolver.lookup(reference)
    except Unresolvable:
        return False
    return True


def _read_file(session: Session, path: Path) -> dict[str, Any]:
    text = session.inputs.text(path)
    try:
        if path.suffix.lower() in (".yml", ".yaml"):
            parse_yaml(text, str(path))  # for its errors
            text = json.dumps(yaml.load(text, _JsonLoader), default=str)
        schema = json.loads(text)
        if not isinstance(schema, dict):
            raise SchemaError("it is not an object")
        validator_for(schema).check_schema(schema)
    except json.JSONDecodeError as error:
        place = f"at '{shorten(text[error.pos :], 20)}'" if text[error.pos :].strip() else "at its end"
        raise AiaError(
            f"{path}, line {error.lineno}: broken JSON {place}: {error.msg}. "
            "JSON takes no comments, trailing commas or Markdown fences."
        ) from None
    except SchemaError as error:
        raise AiaError(
            f"{path} is no JSON Schema: at {error.json_path}, {shorten(error.message, 200)}."
        ) from None
    return schema
