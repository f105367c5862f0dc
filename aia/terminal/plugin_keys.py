"""The keys that plugins give the input line."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from aia.spec.extensions import Key

if TYPE_CHECKING:
    from aia.engine.session import Session


class KeyPressed(Exception):
    """Ends the prompt, so that the key's function has the terminal as a directive does."""

    def __init__(self, key: Key) -> None:
        self.key = key


class PluginKeys:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._keys: tuple[Key, ...] = ()
        self._bindings = KeyBindings()

    def bindings(self) -> KeyBindings:
        """Those of the plugins as they are now."""
        keys = tuple(self._session.registry.all(Key))
        if keys != self._keys:
            self._keys = keys
            self._bindings = KeyBindings()
            for key in reversed(keys):  # the last to bind a key has it
                self._bind(key)
        return self._bindings

    def _bind(self, key: Key) -> None:
        try:
            self._bindings.add(*key.keys.split() or [""])(partial(_press, key))
        except ValueError:
            self._session.warn_once(f"There is no key '{key.keys}'. Names are like f2, c-t and escape r.")


def _press(key: Key, event: KeyPressEvent) -> None:
    event.app.erase_when_done = True
    event.app.exit(exception=KeyPressed(key))
