"""Files with a hard link outside the workspace, as uv and pnpm install them. A write would reach it too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

_MOST_IN_A_FOLDER = 16
_MOST_PACKAGES = 400  # test runners keep their caches in node_modules, so it is the last to be closed


def covering(names: Iterable[str]) -> list[str]:
    """A few files and folders that hold all these files, since each becomes a read-only mount."""
    levels: defaultdict[int, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        levels[name.count("/")][name.rpartition("/")[0]].append(name)
    kept = []
    for depth in range(max(levels, default=0), 0, -1):
        for folder, inside in levels[depth].items():
            parent, _, base = folder.rpartition("/")
            is_outermost_packages = base == "node_modules" and base not in parent
            if is_outermost_packages and len(inside) <= _MOST_PACKAGES:
                kept += inside
            elif len(inside) > _MOST_IN_A_FOLDER or parent.endswith("node_modules"):
                levels[depth - 1][parent].append(folder)
            else:
                levels[depth - 1][parent] += inside
    return sorted([*kept, *levels[0][""]])
