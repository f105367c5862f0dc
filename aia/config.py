"""The values of settings, in layers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_args

from aia.documents import parse_mapping
from aia.errors import AiaError, did_you_mean
from aia.kernel_settings import KERNEL_SETTINGS
from aia.options import Setting
from aia.paths import config_dir
from aia.text import decode, shorten

Layer = Literal["default", "file", "environment", "saved chat", "front matter", "command line", "chat"]
_WEAKEST_FIRST: tuple[Layer, ...] = get_args(Layer)


def _plain_keys(value: Any, depth: int = 4) -> Any:
    """Ruby writes a symbol as `:name`. The depth reaches a server's `env`, and ends a circular alias."""
    if depth and isinstance(value, Mapping):
        return {str(key).removeprefix(":"): _plain_keys(each, depth - 1) for key, each in value.items()}
    return [_plain_keys(each, depth - 1) for each in value] if depth and isinstance(value, list) else value


class Settings:
    """`settings[key]` is the typed value from the strongest layer that sets it."""

    def __init__(self, config_file: Path | None = None) -> None:
        self.file = config_file or config_dir() / "aia.yml"
        self.declared: dict[str, Setting] = {}
        self._tree = self._read_file(required=config_file is not None)
        self._variables = {} if config_file else {k: v for k, v in os.environ.items() if k.startswith("AIA_")}
        self._layers: dict[Layer, dict[str, Any]] = {layer: {} for layer in _WEAKEST_FIRST}
        self._values: dict[str, Any] = {}
        self._writing: Layer = "chat"
        self.declare(())

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            setting = self.find(key)
            layer = self.source(setting.key)
            raw = self._layers[layer].get(setting.key, setting.default)
            value = self._convert(setting, raw() if callable(raw) else raw, layer)
            anchored = isinstance(value, Path) and not setting.in_working_folder
            self._values[key] = self.path(setting.key, value) if anchored else value
        return self._values[key]

    def get(self, key: str, default: Any = None) -> Any:
        """For another plugin's setting, which is missing when that plugin is disabled."""
        return self[key] if key in self.declared else default

    def path(self, key: str, given: str | Path) -> Path:
        """A path in a setting. One from the config file starts at that file's folder.

        Otherwise the file could load code from whatever folder AIA is started in.
        """
        return (self.file.parent if self.source(key) == "file" else Path()) / os.path.expanduser(given)

    def source(self, key: str) -> Layer:
        """The layer that the value comes from."""
        return next((layer for layer in reversed(_WEAKEST_FIRST) if key in self._layers[layer]), "default")

    def find(self, key: str) -> Setting:
        """The setting with this key, or with this short key if only one has it."""
        matches = self._matches(key)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise AiaError(f"'{key}' could be {' or '.join(s.key for s in matches)}. Give the full key.")
        raise AiaError(self._unknown(key))

    def set(self, key: str, raw: Any, layer: Layer | None = None) -> None:
        """Checks the value and sets it, by default as `/config` does. `None` turns the setting off."""
        setting, layer = self.find(key), layer or self._writing
        self._convert(setting, raw, layer)
        self._layers[layer][setting.key] = raw
        self._values.clear()

    def unset(self, key: str, layer: Layer = "chat") -> None:
        """Lets the weaker layers show again."""
        self._layers[layer].pop(self.find(key).key, None)
        self._values.clear()

    @contextmanager
    def front_matter(self, tree: Mapping[str, Any]) -> Iterator[list[str]]:
        """Sets values, by section or short key, for the block. Yields a warning for each unknown key."""
        before = dict(self._layers["front matter"])
        values, unknown = self._flatten(tree)
        try:
            for key, raw in values.items():
                self.set(key, raw, "front matter")
            yield [self._unknown(key) for key in unknown]
        finally:
            self._layers["front matter"] = before
            self._values.clear()

    @contextmanager
    def from_prompt(self) -> Iterator[None]:
        """Within `front_matter`: what a prompt file's directives set counts as its front matter."""
        before, self._writing = self._writing, "front matter"
        try:
            yield
        finally:
            self._writing = before

    def declare(self, settings: Iterable[Setting]) -> None:
        """Takes the plugins' settings, anew after each reload."""
        self.declared = {setting.key: setting for setting in KERNEL_SETTINGS}
        for setting in settings:
            self.declared.setdefault(setting.key, setting)
        self._layers["file"], self._unknown_keys = self._flatten(self._tree)
        self._layers["environment"] = {
            setting.key: self._variables[name]
            for setting in self.declared.values()
            for name in setting.variables
            if self._variables.get(name)
        }
        self._values.clear()

    def check(self) -> list[str]:
        """Raises for a bad value. Returns a warning for each unknown key or variable."""
        for key in (*self._layers["file"], *self._layers["environment"]):
            self[key]
        warnings = [f"{self.file}: {self._unknown(key)}" for key in self._unknown_keys]
        if len(warnings) > 3:  # so many are no slips, but another program's settings
            warnings = [f"{self.file}: Unknown settings, which are ignored: {', '.join(self._unknown_keys)}."]
        known = [name for setting in self.declared.values() for name in setting.variables]
        strays = [name for name in self._variables if "__" in name and name not in known]
        return warnings + [f"Unknown variable {name}.{did_you_mean(name, known)}" for name in strays]

    def _read_file(self, *, required: bool) -> dict[str, Any]:
        try:
            return parse_mapping(decode(self.file.read_bytes(), str(self.file)), str(self.file))
        except OSError as error:
            if required or not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise AiaError(f"Cannot read the config file {self.file}: {error.strerror}.") from None
            return {}

    def _matches(self, key: str) -> list[Setting]:
        key = key.strip().lower().replace("-", "_")
        if key in self.declared:
            return [self.declared[key]]
        return [s for s in self.declared.values() if key in (s.key.rpartition(".")[2], *s.aliases)]

    def _unknown(self, key: str) -> str:
        if key in self._sections():
            return f"'{key}' is a section. It takes indented lines of `key: value`, with a plain space."
        listed = [name for name, setting in self.declared.items() if not setting.for_this_run]
        known = listed if "." in key else [*(name.rpartition(".")[2] for name in listed), *self._sections()]
        return f"Unknown setting '{key}'.{did_you_mean(key, known)}"

    def _sections(self) -> list[str]:
        return [key.partition(".")[0] for key in self.declared if "." in key]

    def _flatten(self, tree: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The values by full key, and the keys that nothing declares. An empty value sets nothing."""
        sections, entries = self._sections(), {}
        for name, value in _plain_keys(tree).items():
            if isinstance(value, Mapping) and name.lower() in sections:
                entries.update({f"{name}.{key}": raw for key, raw in value.items()})
            else:
                entries[name] = value
        values, unknown = {}, []
        for key, raw in entries.items():
            matches = [setting for setting in self._matches(key) if not setting.for_this_run]
            if raw is not None and len(matches) == 1:
                values[matches[0].key] = raw
            elif raw is not None:
                unknown.append(key)
        return values, unknown

    def _convert(self, setting: Setting, raw: Any, layer: Layer) -> Any:
        try:
            return setting.convert(raw)
        except ValueError as error:
            places = {"file": f" in {self.file}", "environment": " in the environment"}
            shown = "" if setting.without_secrets else f" '{shorten(str(raw), 60)}'"
            raise AiaError(f"Bad value{shown} for {setting.key}{places.get(layer, '')}: {error}.") from None
