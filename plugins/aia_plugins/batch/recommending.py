"""--recommend: the cheapest cascade, or single model, that scores no lower than the best model."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from aia import AiaError, Session, counted, printable

from .arms import Arm
from .cascades import Cascades, Figures, bits
from .chart import Point, chart
from .fingerprint import digest
from .questions import Questions
from .runner import dollars
from .statistics import wilson

_HELD_BACK = 3  # one question in so many
_ENOUGH_HELD_BACK = 100
_MOST_ERRORS = 0.1


class Option(NamedTuple):
    """A way to answer, and how it did on the questions that were held back."""

    flags: str
    accuracy: float
    cost: float
    """Scaled to all the questions, as an arm's is."""


class Recommendation(NamedTuple):
    chosen: Option
    best_model: Option
    models: list[Option]
    held_back: int
    seen: int

    @property
    def has_too_few(self) -> bool:
        return self.held_back < _ENOUGH_HELD_BACK


def prepare(session: Session, arms: Sequence[Arm]) -> None:
    """Has the single models keep their answers. Raises, before any request, if there is none."""
    for arm in arms:
        arm.keep_record(session.settings["eval.repeat"])
    if not any(arm.record for arm in arms):
        raise AiaError(
            "--recommend needs arms that are single models with no mode, as in -m haiku,flash,opus."
        )


def write(session: Session, questions: Questions, arms: Sequence[Arm]) -> str:
    repeats = session.settings["eval.repeat"]
    usable = list(_usable(session, arms, len(questions) * repeats))
    found = _recommend(usable, questions, repeats) if usable else None
    doubt = ""
    if not found:
        doubt = "Nothing is recommended: " + (
            "there are too few questions." if usable else "no model is left."
        )
    elif found.has_too_few:
        doubt = f"These are too few questions to rely on. Use {_ENOUGH_HELD_BACK * _HELD_BACK} or more."
    if not session.settings["eval.json"]:
        return printable("\n".join(filter(None, [found and _as_text(found), doubt])))
    if doubt:
        session.warn(doubt)
    return json.dumps({"recommended": found and _as_json(found)})


def _usable(session: Session, arms: Sequence[Arm], answers: int) -> Iterator[Arm]:
    for arm in arms:
        if not arm.record:
            continue
        if arm.errors > answers * _MOST_ERRORS:
            session.warn(f"--recommend leaves out {arm.label}, which met {counted(arm.errors, 'error')}.")
        elif not arm.has_price:
            session.warn(
                f"--recommend leaves out {arm.label}, which has no price. Give it one in model_info."
            )
        else:
            yield arm


def _recommend(arms: list[Arm], questions: Questions, repeats: int) -> Recommendation | None:
    is_held_back = _held_back(questions)
    if all(is_held_back) or not any(is_held_back):
        return None
    unseen = bits(each for each in is_held_back for _ in range(repeats))
    seen = bits(not each for each in is_held_back for _ in range(repeats))
    alike = defaultdict(list)  # only arms whose other flags are the same can be one crew
    for arm in arms:
        alike[arm.other_flags].append(arm)
    groups = [_Group(group, seen, unseen) for group in alike.values()]
    singles = [(figures, group) for group in groups for figures in group.singles]
    best, best_group = max(singles, key=lambda each: (each[0].right, -each[0].cost))
    chosen, chosen_group = best, best_group
    for group in groups:
        if (cheaper := group.cascades.cheapest(seen, best.right, chosen)) is not chosen:
            chosen, chosen_group = cheaper, group
    models = [group.option(figures) for figures, group in singles]
    held_back = sum(is_held_back)
    return Recommendation(
        chosen_group.option(chosen), best_group.option(best), models, held_back, len(questions) - held_back
    )


def _held_back(questions: Questions) -> list[bool]:
    """Chosen by each question's text, so that no order of the file matters and equal ones stay together."""
    digests = [digest(question.input) for question in questions]
    held_back = set(sorted(set(digests))[::_HELD_BACK])
    return [each in held_back for each in digests]


class _Group:
    """Arms that differ only in their model."""

    def __init__(self, arms: list[Arm], seen: int, unseen: int) -> None:
        self.cascades = Cascades([arm.record for arm in arms if arm.record])
        self.singles = [self.cascades.figures((model,), seen) for model in range(len(arms))]
        self._arms = arms
        self._unseen = unseen
        self._answers = (seen | unseen).bit_count()

    def option(self, chosen: Figures) -> Option:
        figures = self.cascades.figures(chosen.models, self._unseen)
        words = ["-m", ",".join(self._arms[model].task.crew[0] for model in chosen.models)]
        words += ["--mode", "cascade"] if len(chosen.models) > 1 else []
        flags = shlex.join([*words, *self._arms[0].other_flags])
        count = self._unseen.bit_count()
        return Option(flags, figures.right / count, figures.cost / count * self._answers)


def _as_json(found: Recommendation) -> dict[str, Any]:
    def fields(option: Option) -> dict[str, Any]:
        return option._replace(cost=float(f"{option.cost:.6g}"))._asdict()

    more = {
        "best_model": fields(found.best_model),
        "questions": found.held_back,
        "too_few": found.has_too_few,
    }
    return fields(found.chosen) | more


def _as_text(found: Recommendation) -> str:
    chosen, best = found.chosen, found.best_model
    options = dict.fromkeys([chosen, *sorted(found.models, key=lambda each: each.cost)])
    low, high = wilson(chosen.accuracy, found.held_back)
    lines = [
        f"Chosen on {counted(found.seen, 'question')}, and measured on the other {found.held_back:,}:",
        "",
        chart([Point(each.flags, each.cost, each.accuracy) for each in options]),
        "",
        f"Recommended: {chosen.flags}",
        f"  {chosen.accuracy:.1%} ({low * 100:.0f}–{high:.0%}), at {dollars(chosen.cost)} in all",
    ]
    if chosen == best:
        lines.append("  It is the best model, and nothing cheaper scored as well.")
    else:
        share = f", so this is {chosen.cost / best.cost:.2f} of its cost" if best.cost else ""
        lines.append(
            f"  The best model, {best.flags}, has {best.accuracy:.1%} at {dollars(best.cost)}{share}."
        )
    return "\n".join(lines)
