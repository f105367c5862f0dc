"""The report of an audit, as text and as data, and the offer of its fixes."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from aia import AiaError, Turn, cost_in_words, counted, fenced, shorten

from .findings import HOLDING, STATUSES, Claim, Finding

if TYPE_CHECKING:
    from .audit import Audit

_MOST_NAMED = 30
_FOUND_STATUS = 3


async def conclude(audit: Audit, findings: list[Finding]) -> None:
    """`findings` are in the report's order."""
    turn = audit.turn
    turn.data["findings"] = [each.as_json() for each in findings]
    turn.data["left_out"] = [{"path": name, "reason": why} for name, why in audit.change.left_out.items()]
    turn.data["failed_reviews"] = audit.failures
    turn.reply(_report(audit, findings))
    if any(each.status in HOLDING for each in findings):
        turn.status = _FOUND_STATUS
    elif gaps := _gaps(audit, findings):
        turn.fail(AiaError(f"The audit is incomplete: {gaps}."))
    if turn.session.interactive:
        await _offer_fixes(turn, findings)
        if len(turn.seated) > 1 and turn.status:
            turn.show(
                f"Only a robot that answers alone can edit, as in: @{turn.chief.name.lower()} fix the first"
            )


def _gaps(audit: Audit, findings: list[Finding]) -> str:
    unchecked = sum(each.status == "unchecked" for each in findings)
    gaps = [f"{counted(len(audit.failures), 'review')} failed"] if audit.failures else []
    gaps += [f"{counted(unchecked, 'finding')} went unchecked"] if unchecked else []
    return ", and ".join(gaps)


def _report(audit: Audit, findings: list[Finding]) -> str:
    counts = Counter(each.status for each in findings)
    summary = ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status])
    parts = [f"## Audit of {audit.subject.title}"]
    if gaps := _gaps(audit, findings):
        parts.append(f"**The audit is incomplete:** {gaps}.")
        parts.append("\n".join(f"- {failure}" for failure in audit.failures))
    if summary:
        parts.append(f"Findings: {summary}.")
    elif not gaps:  # a stray new file is a change too, and may be all that was read
        parts.append(f"No fault was found in {_listed([f'`{name}`' for name in audit.change.diffs])}.")
    numbered = list(enumerate(findings, 1))
    parts += [_in_full(number, each) for number, each in numbered if each.status != "disputed"]
    if disputed := [_in_a_line(number, each) for number, each in numbered if each.status == "disputed"]:
        parts += ["### Disputed", "\n".join(disputed)]
    if left_out := [f"`{name}` ({why})" for name, why in audit.change.left_out.items()]:
        parts.append(f"Not audited: {_listed(left_out)}.")
    parts.append(_bill(audit))
    return audit.sendable("\n\n".join(filter(None, parts)))


def _listed(names: list[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _place(finding: Finding) -> str:
    lead = finding.lead
    return f"`{lead.path}:{lead.line}`" + ("" if lead.place_exists else " (no such place)")


def _in_full(number: int, finding: Finding) -> str:
    lead, *others = finding.claims
    finders = ", ".join(finding.found_by)
    parts = [
        f"### {number}. {lead.title}",
        f"{_place(finding)}, {finding.severity}, **{finding.status}**. Found by {finders}.",
        lead.details,
        # Shown, so that a wrong merge hides nothing.
        "\n".join(_as_merged(each) for each in others),
    ]
    if finding.status == "unchecked":
        parts.append(f"The check by {finding.checked_by} failed: {finding.reason}")
    else:
        parts.append(f"Checked by {finding.checked_by}: {finding.reason}")
    if finding.not_reproduced:
        parts.append(f"Not reproduced: {finding.not_reproduced}")
    if shown := finding.reproduction:
        parts += ["The test, and how it fails without the fix:", fenced(shown.test, "diff")]
        parts.append(fenced(f"$ {shown.command}\n{shown.failure}", "text"))
        parts += ["The fix, with which it passes:", fenced(shown.fix, "diff")]
    return "\n\n".join(filter(None, parts))


def _as_merged(claim: Claim) -> str:
    details = " ".join(claim.details.split())
    return f"- {claim.robot}, at `{claim.path}:{claim.line}`: {claim.title.rstrip('.')}. {details}"


def _in_a_line(number: int, finding: Finding) -> str:
    titles = " / ".join(dict.fromkeys(each.title for each in finding.claims))
    return (
        f"{number}. {_place(finding)} {titles} (found by {', '.join(finding.found_by)}). "
        f"{finding.checked_by}: {shorten(finding.reason, 240)}"
    )


def _bill(audit: Audit) -> str:
    turn = audit.turn
    cost = cost_in_words(turn.session, turn.requests)
    models = ", ".join(robot.model for robot in audit.reviewers_that_worked) or "nobody"
    files = counted(len(audit.change.diffs), "file")
    return f"{files} reviewed by {models}, in {counted(len(turn.requests), 'request')}. Cost: {cost}."


async def _offer_fixes(turn: Turn, findings: list[Finding]) -> None:
    session = turn.session
    applied = []
    for number, finding in enumerate(findings, 1):
        if not finding.reproduction:
            continue
        proposal = finding.reproduction.proposal
        question = f"Apply the test and the fix of finding {number} ({shorten(', '.join(proposal.names))})?"
        if await session.choose(question, "yn", "n") == "y":
            try:
                await proposal.apply(merge=True)
                applied.append(f"finding {number}")
            except AiaError as error:
                session.warn(f"Finding {number} is not applied: {error}")
    if applied:
        turn.reply(f"The test and the fix are applied for: {', '.join(applied)}.")
