"""Makes it safe to import in a thread what the loop may import at the same moment."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any


@cache
def wait_for_parent_packages() -> None:
    """From now on, importing `a.b` waits for any other thread that is still running `a/__init__.py`.

    Python itself locks `a.b` and goes ahead. Each thread then needs the other's module, and one gets
    it half made: an `ImportError` now and then. It happens between libraries too, as when litellm
    and the prompt templates both load Jinja, so no order of our own imports can prevent it.
    """
    machinery: Any = sys.modules["_frozen_importlib"]
    find_and_load = machinery._find_and_load

    def parents_first(name: str, *rest: Any, **named: Any) -> Any:
        if name not in sys.modules and (parent := name.rpartition(".")[0]):
            __import__(parent)
        return find_and_load(name, *rest, **named)

    machinery._find_and_load = parents_first
