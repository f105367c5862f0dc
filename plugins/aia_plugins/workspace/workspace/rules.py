"""Rules that let a command run unasked: those of `--allow`, and those that the answer "always" makes."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .folder import Workspace, in_git_folder
from .shell import Part, parts_of

# "Always" covers other arguments only for these, which check the project or show the files that are named.
# Nobody can tell what another program would make of new words, so it gets a rule for one command.
_TAKES_ARGUMENTS = r"""(?x)
    (\w+=\S*\ )*
    ([\w./-]*/)? ((uv|poetry|pipenv|pdm)\ run\ | (bundle|pnpm)\ exec\ | npx\ )? (python[\d.]*\ -m\ )?
    ( pytest | unittest | mypy | pyright | flake8 | pylint | black | ruff\ (check|format)
    | jest | vitest | mocha | tsc | eslint | rspec | rubocop | phpunit | ctest
    | (p?npm|yarn|bun)\ (run\ )?(test|lint|build|check|typecheck)
    | (cargo|go|dotnet|swift|mix)\ (test|build|check|clippy|vet|fmt)
    | ls | cat | head | tail | nl | wc | echo | grep
    ) (?=\ |$)
"""
_RECURSIVE_IN_GREP = r"-\w*[rRd]|--(rec|der|di)"
_TRIMMING = r"(head|tail)( -\d+| -[nc] ?[+-]?\d+)?"
_MOST_FOLDERS = 20
_MOST_PATHS = 2000


class Step(NamedTuple):
    """A part of a command that needs a rule."""

    part: Part
    folders: frozenset[Path]
    """Wherever it might run, since a `cd` before it can fail."""
    pipeline: tuple[str, ...]
    """Its words as typed, after those of whatever feeds it. `xargs rm` alone says nothing of what goes."""


class Rule(NamedTuple):
    """The commands that begin with some words, or one command alone."""

    words: tuple[str, ...]
    exact: bool = False
    folders: frozenset[Path] | None = None
    """Where it holds, if its words would mean something else in another folder."""

    def __str__(self) -> str:
        return f"exactly `{' '.join(self.words)}`" if self.exact else f"`{shlex.join(self.words)} …`"

    def covers(self, step: Step) -> bool:
        if self.folders is not None and not step.folders <= self.folders:
            return False
        if self.exact:
            return step.pipeline == self.words
        return step.part.words[: len(self.words)] == self.words


class Ruling(NamedTuple):
    """What the rules make of one command."""

    allowed: bool
    offer: tuple[Rule, ...] = ()
    """The rules that "always" would add."""


def granted(workspace: Workspace) -> set[Rule]:
    """The rules that the user's answers have made in this chat."""
    chat = workspace.session
    while chat.parent and not chat.interactive:
        chat = chat.parent
    by_root: dict[Path, set[Rule]] = chat.state("workspace.rules", dict)
    return by_root.setdefault(workspace.root, set())


def judge(workspace: Workspace, command: str) -> Ruling:
    """A command runs unasked if each of its parts would. It blocks."""
    steps = _steps(workspace.root, parts_of(command))
    uncovered = [step for step in steps if not _is_covered(workspace, step)]
    offer = dict.fromkeys(_rule_to_offer(workspace, step) for step in uncovered)
    return Ruling(bool(steps) and not uncovered, tuple(offer))


def _steps(root: Path, parts: list[Part]) -> list[Step]:
    """All but `cd`, `head` and `tail`. There are none if a `cd` might lead out of the workspace."""
    steps = []
    here = visited = frozenset([root])
    pipeline: tuple[str, ...] = ()
    joins = [part.join for part in parts] + [""]
    for part, next_join in zip(parts, joins[1:], strict=True):
        pipeline = (*pipeline, "|", *part.typed) if part.join == "|" else part.typed
        if part.join in (";", "||"):
            here = visited
        if part.words[0] == "cd":
            entered = _entered(root, here, part)
            if not entered or "|" in (part.join, next_join) or len(visited) > _MOST_FOLDERS:
                return []
            here = entered | here if part.join == "||" else entered
            visited |= here
        elif not re.fullmatch(_TRIMMING, " ".join(part.typed)):
            steps.append(Step(part, here, pipeline))
    return steps


def _entered(root: Path, starts: frozenset[Path], cd: Part) -> frozenset[Path]:
    """The folders that a `cd` leads to, if it names one outright and all are in the workspace."""
    if len(cd.words) != 2 or re.search(r"^[-~]|[*?[\0]", cd.words[1]):
        return frozenset()
    folders = set()
    for start in starts:
        folder = Path(os.path.normpath(start / cd.words[1]))
        through_a_link = os.path.realpath(start / cd.words[1]) != str(folder)
        if through_a_link or not folder.is_relative_to(root) or in_git_folder(folder.relative_to(root)):
            return frozenset()
        folders.add(folder)
    return frozenset(folders)


def _is_covered(workspace: Workspace, step: Step) -> bool:
    if any(rule.covers(step) for rule in _configured(workspace)):
        return True
    matching = (rule for rule in list(granted(workspace)) if rule.covers(step))
    return any(rule.exact or _stays_inside(workspace, step, rule) for rule in matching)


def _configured(workspace: Workspace) -> Iterator[Rule]:
    for given in workspace.session.settings["workspace.allow"]:
        parts = parts_of(str(given))
        if len(parts) == 1:
            yield _beginning(parts[0].words, frozenset([workspace.root]))


def _beginning(words: tuple[str, ...], folders: frozenset[Path]) -> Rule:
    names_a_file = any("/" in word and not word.startswith("/") for word in words)
    return Rule(words, folders=folders if names_a_file else None)


def _rule_to_offer(workspace: Workspace, step: Step) -> Rule:
    """A program with any arguments, as in `npm test …`, or else these very words."""
    if name := re.match(_TAKES_ARGUMENTS, shlex.join(step.part.words)):
        rule = _beginning(tuple(shlex.split(name[0])), step.folders)
        if _stays_inside(workspace, step, rule):
            return rule
    return Rule(step.pipeline, exact=True, folders=step.folders)


def _stays_inside(workspace: Workspace, step: Step, rule: Rule) -> bool:
    """Whether the words after a rule's own lead to no path that `read` would ask about."""
    words = step.part.words[len(rule.words) :]
    if rule.words[-1].endswith("grep") and any(re.match(_RECURSIVE_IN_GREP, word) for word in words):
        return False  # it reads files that no word names
    names = {name for word in words for name in _names_in(word)}
    # An older bash expands `.*` to `..` as well.
    if any(re.search(r"^~|\0|(^|/)\.\.?[*?[]|\[[:=.^]", name) for name in names):
        return False
    paths = set()
    for folder in step.folders:
        for name in names - {os.devnull}:
            paths.add(folder / name)
            paths.update(folder / each for each in islice(glob.iglob(name, root_dir=folder), _MOST_PATHS))
    if any(path.name.startswith("-") and os.path.lexists(path) for path in paths):
        return False  # a wildcard could turn it into an option
    real = {Path(os.path.realpath(path)) for path in paths}
    if len(paths) >= _MOST_PATHS or not all(path.is_relative_to(workspace.root) for path in real):
        return False
    existing = [workspace.name_of(path) for path in real - {workspace.root} if os.path.exists(path)]
    if any(in_git_folder(Path(name)) for name in existing) or workspace.ignored_and_untracked(existing):
        return False
    return not any(workspace.is_guarded(path) for path in paths if os.path.isfile(path))


def _names_in(word: str) -> Iterator[str]:
    """Whatever a program might take for a path: the word, the value in `--out=FILE`, the end of `-oFILE`."""
    yield word
    yield from re.split(r"[\s=:,@]", word)
    if letters := re.match(r"-[A-Za-z]{1,20}", word):
        yield from (word[start:] for start in range(2, letters.end() + 1))
