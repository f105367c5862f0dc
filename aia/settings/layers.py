"""The values of settings, in layers."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, get_args
from weakref import WeakSet

from aia.base.documents import parse_mapping
from aia.base.errors import AiaError, did_you_mean
from aia.base.paths import config_dir
from aia.base.text import decode, shorten
from aia.settings.core import KERNEL_SETTINGS
from aia.spec.options import Setting

Layer = Literal["default", "file", "environment", "saved chat", "front matter", "command line", "chat"]
_WEAKEST_FIRST: tuple[Layer, ...] = get_args(Layer)
_SHARED = ("file", "environment")


def _plain_keys(value: Any, depth: int = 4) -> Any:
    """The value with the colon taken off each key, since Ruby writes a symbol as `:name`."""
    # The depth reaches a server's `env`, and ends a circular alias.
    if depth and isinstance(value, Mapping):
        return {str(key).removeprefix(":"): _plain_keys(each, depth - 1) for key, each in value.items()}
    return [_plain_keys(each, depth - 1) for each in value] if depth and isinstance(value, list) else value


def _is_part(name: str, key: str) -> bool:
    """Whether the name is this key, its section, its short key or its variable."""
    name = name.removeprefix("AIA_").replace("__", ".").replace("-", "_").lower()
    return name in (key, *key.split("."))


def _replace(shared: dict[str, Any], content: Mapping[str, Any]) -> None:
    shared.clear()
    shared.update(content)


class Settings:
    """`settings[key]` is the typed value from the strongest layer that sets it."""

    __public__ = "file declared get path source find set unset front_matter from_prompt declare check"

    def __init__(self, config_file: Path | None = None) -> None:
        self.file = config_file or config_dir() / "aia.yml"
        self.declared: dict[str, Setting] = {}
        self._tree = self._read_file(required=config_file is not None)
        self._variables = {} if config_file else {k: v for k, v in os.environ.items() if k.startswith("AIA_")}
        self._layers: dict[Layer, dict[str, Any]] = {layer: {} for layer in _WEAKEST_FIRST}
        self._values: dict[str, Any] = {}
        self._writing: Layer = "chat"
        self._folders: dict[Layer, Path] = {"file": self.file.parent}
        """Where the paths in a layer start, if not at the current directory."""
        self._family = WeakSet([self])
        """These settings and their children's, which share the declarations, the file and the environment."""
        self._not_inherited: list[Setting] = []
        self.per_request: dict[str, Setting] = {}
        self.keys_of_disabled: Callable[[], Iterable[str]] = tuple
        """Gives the keys of the plugins that are turned off, which are no mistakes."""
        self.declare(())

    def __getitem__(self, key: str) -> Any:
        if key in self._values:
            return self._values[key]
        setting = self.find(key)
        layer = self.source(setting.key)
        raw = self._layers[layer].get(setting.key, setting.default)
        value = self._convert(setting, raw() if callable(raw) else raw, layer)
        if isinstance(value, Path) and not setting.in_working_folder:
            value = self.path(setting.key, value)
        elif value and setting.in_folder and layer in self._folders:
            value = setting.in_folder(value, self._folders[layer])
        self._values[setting.key] = value
        return value

    def for_child(self) -> Settings:
        """A copy whose later changes are its own."""
        if len(self._values) < len(self.declared):
            for key in self.declared:  # read once here, and not in every child
                with suppress(AiaError):
                    self[key]
        child = copy.copy(self)
        child._layers = {n: v if n in _SHARED else dict(v) for n, v in self._layers.items()}
        child._values = dict(self._values)
        self._family.add(child)
        for setting in self._not_inherited:
            if self.source(setting.key) != "default":
                child.override(
                    setting.key, setting.default() if callable(setting.default) else setting.default
                )
        return child

    def start_paths_at(self, folder: Path, given_in: Path) -> None:
        """For a session in a folder of its own. A path that it inherits still starts where it was given."""
        inherited: dict[Layer, Path] = {"environment": given_in, "command line": given_in}
        self._folders = inherited | self._folders | {"chat": folder}
        self._values.clear()

    def override(self, key: str, raw: Any) -> None:
        """Sets it as a flag does, in place of anything that was set in the chat."""
        self.unset(key)
        self.set(key, raw, "command line")

    def get(self, key: str, default: Any = None) -> Any:
        """The value, or `default` if no plugin that is loaded declares the setting."""
        return self[key] if key in self.declared else default

    def path(self, key: str, given: str | Path) -> Path:
        """A path in a setting. One from the config file or a prompt starts at that file's folder.

        Otherwise the file could load code from whatever folder AIA is started in.
        """
        return self._folders.get(self.source(key), Path()) / os.path.expanduser(given)

    def source(self, key: str) -> Layer:
        """The layer that the value comes from."""
        for layer in reversed(_WEAKEST_FIRST):
            if key in self._layers[layer] and not self._names_no_model(key, layer):
                return layer
        return "default"

    def outranks(self, key: str, other: str) -> bool:
        """Whether one setting's value comes from a stronger layer than another's."""
        return _WEAKEST_FIRST.index(self.source(key)) > _WEAKEST_FIRST.index(self.source(other))

    def _names_no_model(self, key: str, layer: Layer) -> bool:
        """Whether the layer gives an empty list of models."""
        # That must not bring in a hosted default, in place of the user's own choice in a weaker layer.
        if key != "models" or layer == "command line":
            return False
        return not self._convert(self.declared[key], self._layers[layer][key], layer)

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
        setting = self.find(key)
        layer = layer or self._writing
        self._convert(setting, raw, layer)
        self._layers[layer][setting.key] = raw
        self._values.pop(setting.key, None)

    def unset(self, key: str, layer: Layer = "chat") -> None:
        """Removes the setting from one layer, so that a weaker layer's value holds again."""
        key = self.find(key).key
        self._layers[layer].pop(key, None)
        self._values.pop(key, None)

    @contextmanager
    def front_matter(self, tree: Mapping[str, Any], folder: Path = Path()) -> Iterator[list[str]]:
        """Sets values, by section or short key, for the block. Yields a warning for each unknown key."""
        before = dict(self._layers["front matter"])
        folders = self._folders
        values, unknown = self._flatten(tree)
        try:
            self._folders = folders | {"front matter": folder}
            for key, raw in values.items():
                self.set(key, raw, "front matter")
            yield [self._unknown(key) for key in self._mistakes(unknown)]
        finally:
            self._folders = folders
            for key in {*before, *self._layers["front matter"]}:
                self._values.pop(key, None)
            self._layers["front matter"] = before

    @contextmanager
    def from_prompt(self) -> Iterator[None]:
        """Within `front_matter`: what a prompt file's directives set counts as its front matter."""
        before = self._writing
        self._writing = "front matter"
        try:
            yield
        finally:
            self._writing = before

    def declare(self, settings: Iterable[Setting]) -> None:
        """Takes the plugins' settings, anew after each reload."""
        self.declared.clear()
        for setting in (*KERNEL_SETTINGS, *settings):
            self.declared.setdefault(setting.key, setting)
        declared = self.declared.values()
        from_file, self._unknown_keys = self._flatten(self._tree)
        variables = {name: setting.key for setting in declared for name in setting.variables}
        from_environment = {key: self._variables[n] for n, key in variables.items() if self._variables.get(n)}
        _replace(self._layers["file"], from_file)
        _replace(self._layers["environment"], from_environment)
        _replace(self.per_request, {setting.name: setting for setting in declared if setting.per_request})
        self._not_inherited[:] = [each for each in declared if each.for_this_run or not each.inherited]
        for settings_of_one in self._family:
            settings_of_one._values.clear()

    def check(self) -> list[str]:
        """Raises for a bad value. Returns a warning for each unknown key or variable."""
        for key in (*self._layers["file"], *self._layers["environment"]):
            self[key]
        unknown = self._mistakes(self._unknown_keys)
        warnings = [f"{self.file}: {self._unknown(key)}" for key in unknown]
        if len(warnings) > 3:  # so many are no slips, but another program's settings
            warnings = [f"{self.file}: Unknown settings, which are ignored: {', '.join(unknown)}."]
        known = [name for setting in self.declared.values() for name in setting.variables]
        strays = self._mistakes(name for name in self._variables if "__" in name and name not in known)
        return warnings + [f"Unknown variable {name}.{did_you_mean(name, known)}" for name in strays]

    def _mistakes(self, unknown: Iterable[str]) -> list[str]:
        """The keys, sections and variables that no disabled plugin accounts for."""
        return [name for name in unknown if not any(_is_part(name, key) for key in self.keys_of_disabled())]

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
        matches = [each for each in self.declared.values() if key in (each.name, *each.aliases)]
        # An action's own option never takes a short key away from another setting.
        return [each for each in matches if not each.for_this_run] or matches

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
        sections = self._sections()
        entries = {}
        for name, value in _plain_keys(tree).items():
            if isinstance(value, Mapping) and name.lower() in sections:
                entries.update({f"{name}.{key}": raw for key, raw in value.items()})
            else:
                entries[name] = value
        values = {}
        unknown = []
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
