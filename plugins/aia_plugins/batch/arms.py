"""The ways of answering that an evaluation compares, and how each has done."""

from __future__ import annotations

import shlex
from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from aia import AiaError, AnswerValue, Material, Session, settings_from_flags, shorten

from .cascades import Record
from .fingerprint import digest
from .questions import Question
from .runner import added
from .statistics import Scores
from .task import Task, model_words

_MOST_CAUSES = 20
_NO_FLAGS = "(no flags)"


class Arm:
    """One set of flags, and its tally."""

    def __init__(self, label: str, task: Task, twins: list[int], questions: int) -> None:
        self.label = label
        self.task = task
        self.hits = array("I", [0]) * questions
        """How many of each question's answers were right."""
        self.failures = array("I", [0]) * questions
        """How many met an error."""
        self.wrong = 0
        self.unread = 0
        self.causes: dict[str, list[int]] = {}
        """The questions that met each error."""
        self.answers: dict[int, tuple[str, str]] = {}
        """The grade and a few words of each answer, if the differences are to be listed."""
        self.cost: float | None = 0.0
        self.seconds = 0.0
        self.record: Record | None = None
        """Each of its answers, if it is a single model that `--recommend` may use."""
        self.has_price = True
        """Whether every answer that came has one."""
        self._identity = digest([sorted(task.fingerprint.parts.items()), twins[0]])
        self._first_identity = digest([sorted(task.fingerprint.first_form.items()), twins[1]])

    @property
    def errors(self) -> int:
        return sum(self.failures)

    @property
    def scores(self) -> Scores:
        return Scores(self.hits, self.failures)

    def note_grade(self, question: Question, is_right: bool | None) -> None:
        self.hits[question.number] += bool(is_right)
        self.wrong += is_right is False
        self.unread += is_right is None

    @property
    def other_flags(self) -> tuple[str, ...]:
        """Its flags, apart from its model."""
        return () if self.label == _NO_FLAGS else _without_model(self.label)

    def keep_record(self, repeats: int) -> None:
        if len(self.task.crew) == 1 and not self.task.has_mode:
            count = len(self.hits) * repeats
            self.record = Record([None] * count, [False] * count, [0.0] * count)

    def note_answer(
        self, place: int, question: Question, answer: dict[str, Any], is_right: bool | None
    ) -> None:
        """`place` counts the answers of all questions and repeats."""
        if self.record:
            self.record.values[place] = AnswerValue.closing(answer["text"], question.input)
            self.record.right[place] = bool(is_right)
            self.record.costs[place] = answer["cost"] or 0.0
            self.has_price &= answer["cost"] is not None

    def key(self, question: Question, repeat: int) -> str:
        """The name under which an answer is kept. The scorer has no part in it."""
        return digest([self._identity, question.input, question.copy, repeat])

    def first_key(self, question: Question, repeat: int) -> str:
        """The name under which version 0.2.0 kept it."""
        return digest([self._first_identity, question.input, question.copy, repeat])

    def note_price(self, cost: float | None, seconds: float) -> None:
        self.cost = added(self.cost, cost)
        self.seconds += seconds

    def note_error(self, question: Question, cause: str) -> None:
        self.failures[question.number] += 1
        cause = shorten(cause, 200)
        if cause not in self.causes and len(self.causes) >= _MOST_CAUSES:
            cause = "Other errors."
        self.causes.setdefault(cause, []).append(question.number)


async def prepared_arms(
    session: Session, arguments: Sequence[str], piped: Material, questions: int, own_files: Collection[str]
) -> list[Arm]:
    """An arm for each `--arm`, or else for each of the models. Raises for one that could answer nothing."""
    wanted = [(flags, _settings(session, flags)) for flags in session.settings["eval.arm"]]
    if not wanted:
        await session.check_crew()
        wanted = [
            (shlex.join(["-m", model_words(entry)]), {"models": [entry]})
            for entry in session.settings["models"]
        ]
    arms = []
    twins: Counter[str] = Counter()  # equal arms must not share answers, or chance would not show
    for label, settings in wanted:
        task = Task(session, settings)
        try:
            await task.prepare(arguments, piped, own_files)
        except AiaError as error:
            raise AiaError(f"The arm '{label}': {error}") from error
        forms = (task.fingerprint.parts, task.fingerprint.first_form)
        identities = [digest(sorted(form.items())) for form in forms]
        arms.append(Arm(label.strip() or _NO_FLAGS, task, [twins[each] for each in identities], questions))
        twins.update(set(identities))
    return arms


def _settings(session: Session, flags: str) -> dict[str, Any]:
    try:
        return settings_from_flags(session, shlex.split(flags))
    except (AiaError, ValueError) as error:
        raise AiaError(f"The arm '{flags}': {error}") from None


def _without_model(flags: str) -> tuple[str, ...]:
    words = iter(shlex.split(flags))
    others = []
    for word in words:
        if word in ("-m", "--model"):
            next(words, None)
        elif not word.startswith(("-m", "--model=")):
            others.append(word)
    return tuple(others)
