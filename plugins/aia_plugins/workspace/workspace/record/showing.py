"""/diff: what the chat has changed, without what anybody else has."""

from __future__ import annotations

import stat
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from aia import Session, counted

from ..changes import Change, Version, readable_diff
from ..folder import Workspace
from . import question_times, record_of
from .interim import where_kept
from .journal import Journal
from .naming import listing, name_of, worth_naming
from .recorder import Recorder
from .shelf import key_of
from .states import State, Step, are_alike

_MOST_FILES = 300
_MOST_IGNORED = 10
_MOST_BYTES = 30 * 2**20


class _Run(NamedTuple):
    """A path's steps in a row, as one, with the folders of the turns that hold its two ends."""

    step: Step
    first: Path
    last: Path


async def show_changes(session: Session, root: Path) -> None:
    record = record_of(session)
    turns = list(map(key_of, question_times(session.transcript)))
    diff, others = await record.do(_changes, session, record.recorder, root)
    pruned = await record.do(lambda: sum(map(record.recorder.shelf.was_pruned, turns)))
    if diff:
        session.screen.say(session.screen.redact(diff), "diff")
    if others:
        session.show(
            "\n".join([f"{'More changes' if diff else 'Changes'}, whose text is not shown:", *others])
        )
    if pruned:
        session.notice(f"The changes of {counted(pruned, 'turn')} are no longer kept.")
    elif not (diff or others):
        session.show("This chat has changed no file.")
    if between := await record.do(lambda: where_kept(record.recorder.folders(record.recorder.turns))):
        session.notice(between)


async def changes_of_turn(workspace: Workspace, earlier: list[float]) -> tuple[list[Change], list[str]]:
    """The running turn's changes to files that Git does not ignore, and the names of those not kept.

    Those of the turns that began at the `earlier` times count with them.
    """
    record = record_of(workspace.session)
    turns = [*map(key_of, earlier), record.place().turn]

    def work() -> tuple[list[Change], list[str]]:
        record.recorder.settle()
        found = _runs(record.recorder.folders(turns))
        runs = {
            workspace.name_of(path): its[-1] for path, its in found.items() if workspace.root in path.parents
        }
        ignored = workspace.ignored_and_untracked(runs)
        runs = {name: run for name, run in runs.items() if not (name in ignored or run.step.is_of_folder)}
        kept = [run for run in runs.values() if run.step.is_kept]
        return _with_content(kept), [name for name, run in runs.items() if not run.step.is_kept]

    return await record.do(work)


def _changes(session: Session, recorder: Recorder, root: Path) -> tuple[str, list[str]]:
    """The diff, and a list of all that it leaves out."""
    recorder.settle()
    folders = recorder.folders(recorder.turns)
    runs = _runs(folders)
    shown = _worth_showing(session, runs, root)
    # A file that the user changed between two edits has a diff for each, so that none shows their work.
    rounds = zip_longest(*(runs[path] for path in shown))
    diffs = [readable_diff(_with_content([run for run in each if run]), root) for each in rounds]
    named = worth_naming([run.step for each in runs.values() for run in each])
    others = [step for step in named if step.path not in shown]
    lines = listing(others, root, ("created", "changed", "deleted"))
    return "\n".join(filter(None, diffs)), lines + _lines_on_git(folders)


def _lines_on_git(folders: list[Path]) -> list[str]:
    parts = set()
    for folder in folders:
        with Journal(folder) as journal:
            parts.update(journal.git_parts())
    return [f"  changed .git ({', '.join(sorted(parts))})"] if parts else []


def _runs(folders: list[Path]) -> dict[Path, list[_Run]]:
    runs: dict[Path, list[_Run]] = {}
    for folder in folders:
        with Journal(folder) as journal:
            steps = journal.steps()
        for step in steps:
            its = runs.setdefault(step.path, [])
            run = _Run(step, folder, folder)
            if its and are_alike(its[-1].step.after, step.before):
                last = its.pop()
                run = _Run(last.step._replace(after=step.after), last.first, folder)
            if not run.step.is_void:
                its.append(run)
    return {path: its for path, its in runs.items() if its}


def _worth_showing(session: Session, runs: dict[Path, list[_Run]], root: Path) -> set[Path]:
    """The files of which Git can give a diff, but not a build or a cache that the chat has made."""
    paths = {
        name_of(path, root): path for path, its in runs.items() if all(_has_diff(run.step) for run in its)
    }
    if root not in (Path.home(), *Path.home().parents):
        inside = [name for name in paths if not name.startswith("/")]
        ignored = Workspace(session, root).ignored_and_untracked(inside)
        older = {name for name in ignored if runs[paths[name]][0].step.before}
        left_out = ignored - older if len(older) <= _MOST_IGNORED else ignored
        paths = {name: path for name, path in paths.items() if name not in left_out}
    shown = set()
    room = _MOST_BYTES
    for path in sorted(paths.values(), key=lambda path: (len(path.parts), path))[:_MOST_FILES]:
        size = sum(state.size for run in runs[path] for state in (run.step.before, run.step.after) if state)
        if size <= room:
            room -= size
            shown.add(path)
    return shown


def _has_diff(step: Step) -> bool:
    """Of a mode, Git knows only whether the owner may run the file."""
    if step.before and step.after and step.changes_only_mode:
        return step.is_kept and bool((step.before.mode ^ step.after.mode) & stat.S_IXUSR)
    return step.is_kept


def _with_content(runs: list[_Run]) -> list[Change]:
    with ExitStack() as stack:
        folders = {folder for run in runs for folder in (run.first, run.last)}
        journals = {folder: stack.enter_context(Journal(folder)) for folder in folders}

        def version(state: State | None, folder: Path) -> Version | None:
            return Version(journals[folder].content(state), state.mode) if state else None

        return [
            Change(step.path, version(step.before, first), version(step.after, last))
            for step, first, last in runs
        ]
