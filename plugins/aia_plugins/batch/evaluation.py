"""--eval: every arm answers every question, and each answer is scored."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from aia import (
    AiaError,
    EvalCase,
    Material,
    Session,
    counted,
    data_dir,
    describe,
    final_answer,
    resolve,
    shorten,
)

from . import first_format, recommending, report
from .arms import Arm, prepared_arms
from .journal import Journal
from .questions import Question, Questions
from .runner import Order, RowScreen, Runner, Workload, dollars
from .scorers import ASK_FOR_ANSWER_LINE, Scoring, scoring_for
from .sheets import STANDARD_INPUT, Record, Row
from .steps import Steps

_GRADES = {True: "right", False: "wrong", None: "unread"}
_A_REPORT = rb'[\d,]+ questions?, (each asked|scored by) |\{"arm": '


async def run(session: Session, source: str, arguments: Sequence[str], piped: Material) -> int:
    """Returns the exit status."""
    settings = session.settings
    _check_output(settings["eval.output"], [source, *arguments])
    with ExitStack() as stack:
        questions = stack.enter_context(closing(Questions(session, source, piped.text)))
        background = Material() if source in STANDARD_INPUT else piped
        own = {os.path.realpath(each) for each in (source, settings["eval.output"]) if each}
        arms = await prepared_arms(session, arguments, background, len(questions), own)
        journal = stack.enter_context(closing(Journal(session, _kept_answers(session))))
        scorer = await scoring_for(session, questions, journal)
        evaluation = Evaluation(session, questions, arms, scorer, journal)
        evaluation.check()
        if settings["eval.recommend"]:
            recommending.prepare(session, arms)
        await evaluation.run()
        text = report.write(session, questions, arms, scorer)
        if settings["eval.recommend"]:
            text += "\n" if settings["eval.json"] else "\n\n"
            text += recommending.write(session, questions, arms)
    session.screen.write(text)
    if path := settings["eval.output"]:
        try:
            path.write_text(text + "\n", encoding="utf-8", errors="replace")
        except OSError as error:
            raise AiaError(f"Cannot write the output file {path}: {error.strerror}.") from None
    return 1 if any(arm.errors for arm in arms) else 0


def _check_output(path: Path | None, inputs: Sequence[str]) -> None:
    """Only an earlier report is written over, since a prompt, a tool or a scorer may read any other file."""
    if not (path and path.is_file()):
        return
    for name in inputs:
        if os.path.isfile(name) and path.samefile(name):
            raise AiaError(f"{name} cannot be both an input and the output file.")
    with suppress(OSError), path.open("rb") as file:  # writing it will tell what is wrong
        start = file.read(100)
        if start.strip() and not re.match(_A_REPORT, start):
            raise AiaError(
                f"{path} is left as it is, since it is no report. Name another file, or remove it."
            )


def _kept_answers(session: Session) -> Path | None:
    if not session.settings["flags.save"]:
        return None
    try:
        data_dir().mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise AiaError(f"Cannot keep answers in {data_dir()}: {error.strerror}. Add --no-save.") from None
    return data_dir() / "evaluations.db"


class _Job(NamedTuple):
    question: Question
    arm: Arm
    key: str
    repeat: int

    @property
    def place(self) -> str:
        return f"{self.arm.label}, question {self.question.number}"


class Evaluation:
    """One run of `--eval`. It leaves its findings on the arms."""

    def __init__(
        self, session: Session, questions: Questions, arms: list[Arm], scorer: Scoring, journal: Journal
    ) -> None:
        self._session = session
        self._questions = questions
        self._arms = arms
        self._scorer = scorer
        self._journal = journal
        self._repeats = session.settings["eval.repeat"]
        self._closing = ASK_FOR_ANSWER_LINE if scorer.by_value else ""
        self._runner = Runner(session, len(questions) * len(arms) * self._repeats)
        self._reused = 0

    def check(self) -> None:
        """Raises for a parameter that nothing fills."""
        question = next(iter(self._questions))
        for arm in self._arms:
            arm.task.check(Record(question.place, _columns(question)))

    async def run(self) -> None:
        if first_format.has_been_used(self._journal):
            self._adopt_first_answers()
        self._runner.estimate([self._workload(arm) for arm in self._arms])
        await self._runner.run("Answers", self._jobs(self._arms), self._do)
        if self._reused:
            self._session.notice(
                f"Used {counted(self._reused, 'answer')} from earlier runs, and spent "
                f"{dollars(self._runner.dollars)} on this one. --fresh asks again."
            )

    def _jobs(self, arms: list[Arm]) -> Iterator[_Job]:
        """Question by question, so that all arms meet the same state of the providers and the budget."""
        for question in self._questions:
            for repeat in range(self._repeats):
                for arm in arms:
                    yield _Job(question, arm, arm.key(question, repeat), repeat)

    def _kept(self, job: _Job) -> dict[str, Any] | None:
        answer = None if self._session.settings["eval.fresh"] else self._journal.get(job.key)
        fingerprint = job.arm.task.fingerprint
        fits = answer and fingerprint.has_room_for(answer["max_tokens"], answer["output_tokens"])
        return answer if fits else None

    def _adopt_first_answers(self) -> None:
        for question, repeat, arm in product(self._questions, range(self._repeats), self._arms):
            keys = arm.first_key(question, repeat), arm.key(question, repeat)
            first_format.adopt_answer(self._journal, *keys, arm.task.fingerprint.max_tokens)

    def _workload(self, arm: Arm) -> Workload:
        conversations = 0
        characters = 0
        for job in self._jobs([arm]):
            if not self._kept(job):
                conversations += 1
                characters += arm.task.characters + len(job.question.input) + len(self._closing)
        return Workload(arm.task.models, conversations, characters)

    async def _do(self, job: _Job) -> bool:
        question, arm = job.question, job.arm
        if answer := self._kept(job):
            self._note_reuse(answer)
        else:
            answer = await self._ask(job)
        arm.note_price(answer["cost"], answer["seconds"])
        try:
            if answer["error"]:
                raise AiaError(answer["error"])
            is_right = await self._score(job, answer["text"])
        except (Exception, SystemExit) as error:
            arm.note_error(question, self._session.secrets.redact(describe(error)))
            return False
        arm.note_grade(question, is_right)
        arm.note_answer(question.number * self._repeats + job.repeat, question, answer, is_right)
        if self._session.settings["eval.differences"]:
            words = shorten(final_answer(answer["text"]) or answer["text"], 60)
            arm.answers[question.number] = _GRADES[is_right], words
        return True

    def _note_reuse(self, answer: dict[str, Any]) -> None:
        self._reused += 1
        if self._closing and not answer["has_closing"]:
            self._session.warn_once(
                "Some answers were kept from a run with another scorer, which asked for no `Answer:` line. "
                "--fresh asks again."
            )

    async def _ask(self, job: _Job) -> dict[str, Any]:
        values = job.arm.task.values(_columns(job.question))
        message = "\n\n".join(filter(None, ["" if values else job.question.input, self._closing]))
        order = Order(job.place, job.arm.task, values, lambda _: Material(message))
        steps = Steps(self._journal, job.key, "--fresh")
        if self._session.settings["eval.fresh"]:
            steps = steps.started_over()
        objection = steps.objection
        result = self._runner.refuse(order, objection) if objection else await self._runner.ask(order, steps)
        is_bare_value = self._closing and result.fields.get("cascade") == "agreed"
        answer = {
            "text": ("Answer: " if is_bare_value else "") + (result.fields["answer"] or ""),
            "error": result.error,
            "cost": result.fields["cost"],
            "seconds": result.seconds,
            "has_closing": bool(self._closing),
            "max_tokens": job.arm.task.fingerprint.max_tokens,
            "output_tokens": (result.fields["usage"] or {}).get("output_tokens"),
        }
        if result.turn and not result.turn.mode and len(result.turn.outcome) > 1:
            self._session.warn_once(
                f"The arm '{job.arm.label}' gives several answers, which are scored as one text. "
                "Add --consensus, or give each model an arm."
            )
        if not result.error:
            self._journal.put(job.key, answer)
            self._journal.forget_change(job.key)  # its answer now stands for it
        if not objection:
            steps.close(result.error)
        return answer

    async def _score(self, job: _Job, text: str) -> bool | None:
        case = EvalCase(job.question.input, job.question.target, text, self._scorer.argument)
        if self._scorer.by_value:
            return await resolve(self._scorer.score(self._session, case))
        screen = RowScreen(self._runner, job.place)
        conversation = self._session.child(settings={"flags.save": False}, screen=screen)
        try:
            async with conversation:
                return bool(await resolve(self._scorer.score(conversation, case)))
        finally:
            self._runner.pay_for(conversation.ledger)


def _columns(question: Question) -> Row:
    """What a prompt's parameters may take. The target is never among them."""
    return {"input": question.input, "question": question.input}
