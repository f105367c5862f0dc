"""Keeping the files in step with a conversation that loses turns, or gets them back."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from aia import Session, Transcript, counted, is_key_file

from ..following import records_folder
from ..textfiles import with_unsaved_text
from . import question_times, record_of
from .interim import where_kept
from .journal import Journal
from .naming import in_a_sentence, listing, name_of, names_of, with_reasons, worth_naming
from .recorder import Recorder
from .shelf import DAYS, key_of
from .states import HOLDS_KEYS, REPOSITORY, State, Step, are_alike
from .swapping import Looker, Swap


class Plan:
    """What an undo or a redo of some turns can do, and what stays. Making one blocks."""

    def __init__(
        self, recorder: Recorder, turns: set[str], root: Path, undo: bool, unsaved: Collection[Path] = ()
    ) -> None:
        self.root = root
        self.undo = undo
        self.steps: dict[Path, list[Step]] = {}
        """For each turn's folder, in the order of the work."""
        self.needed: list[Step] = []
        """Those of the steps that change something."""
        self.lost: dict[str, str] = {}
        """Names whose earlier content was not kept, with the reason."""
        self.created: list[Step] = []
        """What stays since it may be all that is left of them."""
        self.private: dict[str, str] = {}
        """Names that AIA may not move into its own folder, with the reason."""
        self.later: list[Step] = []
        """What somebody else has changed since."""
        self.partly: set[str] = set()
        """Names that somebody else changed between two steps of a turn."""
        self.git_parts: set[str] = set()
        """What the turns changed in the repository."""
        self.pruned = sum(map(recorder.shelf.was_pruned, turns))
        self._unsaved = unsaved
        self._looker = Looker()
        self._expected: dict[Path, State | None] = {}

        recorder.settle()
        folders = recorder.folders(turns)
        found = {folder: self._last_steps(folder) for folder in (folders[::-1] if undo else folders)}
        for folder, steps in found.items():
            self.steps[folder] = [step for step in steps if self._can_make(step)]

    def carry_out(self) -> list[Swap]:
        swaps = []
        for folder, steps in self.steps.items():
            with Journal(folder) as journal:
                swaps.append(Swap(journal, self.root, undo=self.undo))
                swaps[-1].make(steps)
        return swaps

    def _last_steps(self, folder: Path) -> list[Step]:
        with Journal(folder) as journal:
            steps = journal.steps(undone=not self.undo)
            self.git_parts.update(journal.git_parts())
        last: dict[Path, Step] = {}
        for step in steps:
            if step.before and step.loses_content:
                self.lost[name_of(step.path, self.root)] = step.before.unkept
            if step.path in last:
                self.partly.add(name_of(step.path, self.root))
            last[step.path] = step
        return list(last.values())

    def _can_make(self, step: Step) -> bool:
        if step.loses_content:
            return False
        old, new = (step.after, step.before) if self.undo else (step.before, step.after)
        if old and old.unkept == REPOSITORY:
            self.private[name_of(step.path, self.root)] = REPOSITORY
            return False
        now = self._expected[step.path] if step.path in self._expected else self._state(step)
        if are_alike(now, new):
            return True
        if not are_alike(now, old) or step.path in self._unsaved:
            self.later.append(step)
        elif old and old.unkept and not step.changes_only_mode and is_key_file(step.path):
            self.private[name_of(step.path, self.root)] = HOLDS_KEYS
        elif self.lost and old and (new is None or new.is_folder != old.is_folder):
            self.created.append(step)
        else:
            self._expected[step.path] = new
            self.needed.append(step)
            return True
        return False

    def _state(self, step: Step) -> State | None:
        try:
            return self._looker.state(step.path, step.before, step.after)
        except PermissionError:  # the turn closed its folder, which is opened first
            return step.after if self.undo else step.before


async def follow(session: Session, before: Transcript, root: Path) -> None:
    old = set(map(key_of, question_times(before)))
    new = set(map(key_of, question_times(session.transcript)))
    record = record_of(session)
    if lost := old - new:
        await _undo(session, await _plan(session, lost, root, undo=True))
    if gained := new - old:
        await record.resume()  # an earlier run may have undone them
        await _redo(session, await _plan(session, gained, root, undo=False))


async def _plan(session: Session, turns: set[str], root: Path, *, undo: bool) -> Plan:
    """What the user has typed in an edited file since is a later change, even before it is saved."""
    record = record_of(session)
    plan = await record.do(Plan, record.recorder, turns, root, undo)
    edited = {step.path for step in plan.needed if not (step.by_command or step.is_of_folder)}
    if unsaved := await with_unsaved_text(session, edited):
        return await record.do(Plan, record.recorder, turns, root, undo, unsaved)
    return plan


async def _undo(session: Session, plan: Plan) -> None:
    _say_what_stays(session, plan)
    if plan.git_parts:
        parts = ", ".join(sorted(plan.git_parts))
        session.warn(f"A command changed .git ({parts}), and that stays. See `git status` and `git reflog`.")
    if between := where_kept(list(plan.steps)):
        session.notice(between)
    if plan.needed and not await _is_wanted(session, plan):
        session.notice(f"The files stay as they are: {in_a_sentence(names_of(plan.needed, plan.root))}.")
        return
    swaps = await record_of(session).do(plan.carry_out)
    _report(session, plan, swaps, "Put back")
    for swap in swaps:
        if swap.moved:
            names = in_a_sentence(names_of(swap.moved, plan.root))
            is_saved = swap.aside.is_relative_to(records_folder())
            term = f"for {DAYS} days" if is_saved else "until AIA exits"
            session.notice(
                f"Moved aside: {names}. Kept {term}, while workspace.keep_mb has room, in {swap.aside}"
            )


async def _is_wanted(session: Session, plan: Plan) -> bool:
    lines = listing(plan.needed, plan.root, ("remove", "restore", "restore"))
    doubtful = any(step.doubtful for step in plan.needed)
    if doubtful:
        lines.append("AIA was stopped while it worked, so these may hold changes that you made afterwards.")
    lines.append(f"Put back {_count(plan.needed)}?")
    return await session.choose("\n".join(lines), "yn", "n" if doubtful else "y") == "y"


async def _redo(session: Session, plan: Plan) -> None:
    _say_what_stays(session, plan)
    _report(session, plan, await record_of(session).do(plan.carry_out), "Brought back the changes to")


def _say_what_stays(session: Session, plan: Plan) -> None:
    if plan.pruned:
        session.warn(
            f"The changes of {counted(plan.pruned, 'turn')} are no longer kept, so those files stay."
        )
    if plan.lost:
        session.warn(f"No copy was kept, so these cannot be put back: {with_reasons(plan.lost)}.")
    if plan.created:
        names = in_a_sentence(names_of(plan.created, plan.root))
        session.warn(f"What was created stays, since it may be all that is left of those: {names}.")
    if plan.private:
        session.warn(f"These stay, since AIA keeps no copy of them: {with_reasons(plan.private)}.")
    if plan.later:
        later = names_of(plan.later, plan.root)
        one = "has a later change, so it stays as it is"
        session.warn(f"{in_a_sentence(later)} {one if len(later) == 1 else 'have later changes, and stay'}.")
    if partly := plan.partly.intersection(names_of(plan.needed, plan.root)):
        session.notice(
            f"Only what was done since your own change can be put back in {in_a_sentence(partly)}."
        )


def _report(session: Session, plan: Plan, swaps: list[Swap], verb: str) -> None:
    failures = {name: cause for swap in swaps for name, cause in swap.failures.items()}
    if failures:
        session.warn(f"These stay as they are: {with_reasons(failures)}.")
    if done := [step for step in plan.needed if name_of(step.path, plan.root) not in failures]:
        session.show(f"{verb} {_count(done)}.")


def _count(steps: Sequence[Step]) -> str:
    named = {step.path: step for step in worth_naming(steps)}.values()
    folders = sum(step.is_of_folder for step in named)
    counts = ((len(named) - folders, "file"), (folders, "folder"))
    return " and ".join(counted(number, noun) for number, noun in counts if number)
