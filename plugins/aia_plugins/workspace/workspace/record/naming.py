"""Naming many files in few lines."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from .states import Step

_MOST_OF_A_FOLDER = 8
_MOST_IN_A_SENTENCE = 12


def name_of(path: Path, root: Path) -> str:
    return str(path).removeprefix(f"{root}/")


def is_within(name: str, names: Container[str]) -> bool:
    """Whether it is one of the names, or in a folder that is."""
    while name and name not in names:
        name = name.rpartition("/")[0]
    return bool(name)


def groups(names: Iterable[str]) -> dict[str, int]:
    """The names, each with a count of 1, but one name and a count for a folder that holds many of them."""
    by_top: dict[str, list[str]] = {}
    for name in sorted(set(names)):
        by_top.setdefault(name.partition("/")[0], []).append(name)
    counts = {}
    for group in by_top.values():
        if len(group) > _MOST_OF_A_FOLDER:
            counts[os.path.commonpath(group)] = len(group)
        else:
            counts |= dict.fromkeys(group, 1)
    return counts


def folded(names: Iterable[str]) -> list[str]:
    return [name if count == 1 else f"{name}/ ({count:,} files)" for name, count in groups(names).items()]


def in_a_sentence(names: Iterable[str]) -> str:
    labels = folded(names)
    more = len(labels) - _MOST_IN_A_SENTENCE
    return ", ".join(labels[:_MOST_IN_A_SENTENCE]) + f" and {more:,} more" * (more > 0)


def with_reasons(reasons: dict[str, str]) -> str:
    """As in `.env (holds keys); a.csv, b.csv (over 10 MB)`."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    return "; ".join(f"{in_a_sentence(names)} ({reason})" for reason, names in sorted(by_reason.items()))


def worth_naming(steps: Sequence[Step]) -> list[Step]:
    """Without the folders that come or go with what they hold."""
    holders = {
        folder for parent in {step.path.parent for step in steps} for folder in (parent, *parent.parents)
    }
    return [step for step in steps if not (step.is_of_folder and step.path in holders)]


def names_of(steps: Sequence[Step], root: Path) -> list[str]:
    return [name_of(step.path, root) + "/" * step.is_of_folder for step in worth_naming(steps)]


def listing(steps: Sequence[Step], root: Path, verbs: tuple[str, str, str]) -> list[str]:
    """A line for each path or full folder. The verbs are for those that were created, changed and deleted."""
    by_verb: dict[str, list[Step]] = {verb: [] for verb in verbs}
    for step in worth_naming(steps):
        by_verb[verbs[0] if not step.before else verbs[1] if step.after else verbs[2]].append(step)
    return [f"  {verb} {label}" for verb, its in by_verb.items() for label in folded(names_of(its, root))]
