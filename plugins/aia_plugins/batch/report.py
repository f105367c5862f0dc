"""An evaluation's findings, as a table for people or as JSON lines."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from aia import Session, columns, counted, printable, shorten

from .arms import Arm
from .questions import Questions
from .runner import dollars
from .scorers import Scoring
from .statistics import SMALL_GAP, Comparison, compare, wilson

_BAR_CELLS = 21
_SHORT_BAR_CELLS = 13
_LISTED_QUESTIONS = 5
_UNREAD = "An unread answer is not one value of the right kind. It counts against accuracy."


class Finding(NamedTuple):
    """How one arm did."""

    arm: Arm
    answers: int
    accuracy: float
    interval: tuple[float, float]
    against_first: Comparison | None


def write(session: Session, questions: Questions, arms: list[Arm], scoring: Scoring) -> str:
    repeats = session.settings["eval.repeat"]
    with_differences = session.settings["eval.differences"]
    findings = [_finding(arm, arms[0], repeats) for arm in arms]
    if session.settings["eval.json"]:
        return "\n".join(json.dumps(_as_json(each, arms[0], with_differences)) for each in findings)
    times = f", each asked {repeats} times" if repeats > 1 else ""
    sections = [
        f"{counted(len(questions), 'question')}{times}, scored by {scoring.name}",
        _table(findings),
        "\n".join(_verdicts(findings)),
        _UNREAD if any(arm.unread for arm in arms) else "",
        "\n".join(_errors(arms)),
        "\n".join(_differences(questions, arms, repeats)) if with_differences else "",
    ]
    return printable("\n\n".join(filter(None, sections)))


def _finding(arm: Arm, first: Arm, repeats: int) -> Finding:
    answers = len(arm.hits) * repeats
    accuracy = sum(arm.hits) / answers
    comparison = None if arm is first else compare(first.scores, arm.scores, repeats)
    return Finding(arm, answers, accuracy, wilson(accuracy, len(arm.hits)), comparison)


def _as_json(finding: Finding, first: Arm, with_differences: bool) -> dict[str, Any]:
    arm = finding.arm
    line = {
        "arm": arm.label,
        "right": sum(arm.hits),
        "wrong": arm.wrong,
        "unread": arm.unread,
        "errors": arm.errors,
        "accuracy": finding.accuracy,
        "interval": finding.interval,
        "cost": None if arm.cost is None else round(arm.cost, 9),
        "seconds": round(arm.seconds, 3),
        **(finding.against_first._asdict() if finding.against_first else dict.fromkeys(Comparison._fields)),
    }
    if with_differences:
        line["differences"] = [n for n, hits in enumerate(arm.hits) if hits != first.hits[n]]
    return line


def _table(findings: list[Finding]) -> str:
    """Each arm's flags have a line of their own, so that the figures fit a narrow terminal."""
    counts = {
        "Right": [sum(each.arm.hits) for each in findings],
        "Wrong": [each.arm.wrong for each in findings],
        "Unread": [each.arm.unread for each in findings],
        "Errors": [each.arm.errors for each in findings],
    }
    shown = [name for name in counts if name in ("Right", "Wrong") or any(counts[name])]
    cells = _BAR_CELLS if len(shown) < len(counts) else _SHORT_BAR_CELLS
    rows = [["Accuracy", "95% interval", "", *shown, "Cost", "Time"]]
    for number, (arm, answers, accuracy, (low, high), _) in enumerate(findings):
        rows.append(
            [
                f"{accuracy:.1%}",
                bar(low, accuracy, high, cells),
                f"{low * 100:.0f}–{high:.0%}",
                *(str(counts[name][number]) for name in shown),
                dollars(arm.cost),
                f"{arm.seconds / answers:.1f} s",
            ]
        )
    header, *lines = columns(rows, indent="  ").splitlines()
    labelled = (f"{each.arm.label}\n{line}" for each, line in zip(findings, lines, strict=True))
    return "\n".join([header, *labelled])


def bar(low: float, accuracy: float, high: float, length: int) -> str:
    """The interval on a scale from 0 to 100%, with a dot at the accuracy."""
    start, dot, end = (round(value * (length - 1)) for value in (low, accuracy, high))
    cells = ["━" if start <= cell <= end else "·" for cell in range(length)]
    cells[dot] = "●"
    return "".join(cells)


def _verdicts(findings: list[Finding]) -> Iterator[str]:
    if len(findings) > 1:
        yield f"Against {findings[0].arm.label}:"
    for finding in findings:
        if comparison := finding.against_first:
            yield f"  {finding.arm.label}: {comparison.verdict}"
            yield (
                f"    {comparison.difference * 100:+.1f} points: ahead on "
                f"{counted(comparison.wins, 'question')}, behind on {comparison.losses} "
                f"({_p_value(comparison.p_value)})"
            )
            if comparison.verdict == "no verdict":
                yield "    That leaves out the questions with errors, which could change it."
            if comparison.questions_needed:
                gap = "this size" if comparison.difference else f"{SMALL_GAP * 100:.0f} points"
                yield f"    About {comparison.questions_needed:,} questions would tell a gap of {gap}."


def _p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _errors(arms: list[Arm]) -> Iterator[str]:
    if any(arm.errors for arm in arms):
        yield "Errors, which count against accuracy. The same command again retries them."
    for arm in arms:
        for cause, numbers in arm.causes.items():
            distinct = sorted(set(numbers))
            listed = ", ".join(map(str, distinct[:_LISTED_QUESTIONS]))
            if len(distinct) > _LISTED_QUESTIONS:
                listed += f" and {len(distinct) - _LISTED_QUESTIONS:,} more"
            yield f"  {arm.label}, question {listed}: {cause}"


def _differences(questions: Questions, arms: list[Arm], repeats: int) -> Iterator[str]:
    differing = [each for each in questions if len({arm.hits[each.number] for arm in arms}) > 1]
    yield f"The arms differ on {counted(len(differing), 'question')}."
    for question in differing:
        yield f"\n{question.number}. {shorten(question.input, 200)}"
        rows = [["Target", "", shorten(question.target.splitlines()[-1], 60)]]
        rows += [[arm.label, *_outcome(arm, question.number, repeats)] for arm in arms]
        yield columns(rows, indent="  ")


def _outcome(arm: Arm, number: int, repeats: int) -> tuple[str, str]:
    if number not in arm.answers:
        return "error", ""
    if repeats > 1:
        return f"{arm.hits[number]} of {repeats} right", ""
    return arm.answers[number]
