"""Each model's review of the change, and the merging of what they claim."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aia import Robot, TooLong, describe, model_info, parallel, shorten, tagged

from . import prompts
from .findings import Claim, Finding

if TYPE_CHECKING:
    from .audit import Audit

# A character for each token of the window is about a third of it, which leaves room to read and to answer.
_USUAL_WINDOW = 32_000
_MOST_CHARS = 120_000
_LEAST_CHARS = 2000

Piece = tuple[str, str]
"""A file's name, and its diff or a stretch of that."""


def room_of(robot: Robot) -> int:
    """The characters of diff that go in one of its requests."""
    info = model_info(robot.session, robot.session.route(robot.model))
    return max(_LEAST_CHARS, min((info and info.context) or _USUAL_WINDOW, _MOST_CHARS))


async def claims_of(audit: Audit, robot: Robot, pieces: Iterable[Piece], room: int) -> list[Claim]:
    """Reviews the pieces in as many requests as they need, all at once. A failure is noted on the audit."""
    reviews = await parallel(_review(audit, robot, part) for part in parts_of(pieces, room))
    return [claim for claims in reviews for claim in claims]


def parts_of(pieces: Iterable[Piece], room: int) -> list[list[Piece]]:
    """The pieces in their order, with none cut unless it alone is too large."""
    parts: list[list[Piece]] = []
    left = 0
    for name, diff in pieces:
        for stretch in stretches(diff, room):
            if len(stretch) > left:
                parts.append([])
                left = room
            parts[-1].append((name, stretch))
            left -= len(stretch)
    return parts


def stretches(text: str, room: int) -> Iterator[str]:
    """The whole text in stretches that fit, cut at the ends of lines where it has any."""
    start = 0
    while len(text) - start > room:
        end = text.rfind("\n", start, start + room) + 1 or start + room
        yield text[start:end]
        start = end
    yield text[start:]


async def _review(audit: Audit, robot: Robot, part: list[Piece]) -> list[Claim]:
    size = sum(len(diff) for _, diff in part)
    try:
        reply = await robot.ask(_brief(audit, part, size), prompts.FINDINGS)
    except Exception as error:  # a spent budget too: what the others have found is still worth having
        if isinstance(error, TooLong) and size > _LEAST_CHARS:
            return await claims_of(audit, robot, part, size // 2)
        names = shorten(", ".join(dict(part)), 200)
        audit.failures.append(f"{robot.name} [{robot.model}] did not review {names}: {describe(error)}")
        return []
    audit.answered.add(robot.name)
    return [_claim(audit, robot, **found) for found in reply["findings"]]


def _brief(audit: Audit, part: list[Piece], size: int) -> str:
    diffs = audit.change.diffs
    about = []
    if audit.subject.messages:
        about.append(tagged("commit_messages", audit.subject.messages))
    if audit.focus:
        about.append(prompts.FOCUS.format(focus=tagged("request", audit.focus)))
    if size < sum(map(len, diffs.values())):
        about.append(prompts.PART.format(names=shorten(", ".join(diffs), 2000)))
    diff = "\n\n".join(tagged("diff", text.rstrip("\n"), path=name) for name, text in part)
    brief = prompts.REVIEW.format(
        title=audit.subject.title, about="".join(f"{x}\n\n" for x in about), diff=diff
    )
    return audit.sendable(brief)


def _claim(audit: Audit, robot: Robot, path: str, line: int, title: str, **rest: Any) -> Claim:
    name = _name_meant(audit, path.strip())
    exists = _has_line(audit.view.folder, name, line) or "\ndeleted file" in audit.change.diffs.get(name, "")
    title = " ".join(title.split())
    return Claim(name, int(line), title, place_exists=exists, robot=robot.name, model=robot.model, **rest)


def _name_meant(audit: Audit, path: str) -> str:
    """Models also give a path from the root, or with the diff's prefix."""
    name = os.path.normpath(path.removeprefix(f"{audit.root}/"))
    has_prefix = name.startswith(("a/", "b/")) and not os.path.lexists(audit.view.folder / name)
    return name[2:] if has_prefix and name[2:] in audit.change.diffs else name


def _has_line(folder: Path, name: str, line: int) -> bool:
    with suppress(OSError, ValueError):
        path = Path(os.path.realpath(folder / name))
        if line > 0 and path.is_relative_to(folder) and path.is_file():
            with path.open("rb") as file:
                return line == 1 or any(number == line for number, _ in enumerate(file, 1))
    return False


async def merged(audit: Audit, claims: list[Claim]) -> list[Finding]:
    """Each claim is in exactly one finding, whatever the merger says."""
    alike: dict[object, list[Claim]] = {}
    for claim in claims:
        alike.setdefault((claim.path, claim.line, claim.title.casefold()), []).append(claim)
    unmerged = dict(enumerate(alike.values(), 1))
    findings = []
    for numbers in await _groups(audit, unmerged):
        if group := [claim for number in numbers for claim in unmerged.pop(number, ())]:
            findings.append(Finding(group))
    return [*findings, *map(Finding, unmerged.values())]


async def _groups(audit: Audit, numbered: dict[int, list[Claim]]) -> list[list[int]]:
    robots = {claim.robot for claims in numbered.values() for claim in claims}
    if len(numbered) < 2 or len(robots) < 2:
        return []
    quoted = "\n\n".join(claims[0].quoted(number=number) for number, claims in numbered.items())
    merger = audit.helper("Merger", audit.reviewers_that_worked[0], tools=())
    try:
        reply = await merger.ask(prompts.MERGE.format(findings=quoted), prompts.GROUPS)
    except Exception as error:
        audit.turn.session.warn(f"Merging failed, so one fault may be listed twice: {describe(error)}", error)
        return []
    return [group["numbers"] for group in reply["groups"]]
