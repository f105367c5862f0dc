"""The ways in to an audit: the command line, the chat, and a client of --serve-mcp."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aia import AiaError, Incomplete, Session, Turn, attempt, in_thread, shorten, unquoted

from .subject import edited_since_staged, is_revision, subject_of


async def audit(session: Session, revision: str, focus: str) -> Turn:
    """Takes a turn whose answer is the report."""
    await session.start()
    await session.check_crew()
    message = f"Audit {revision or 'my latest change'}. {focus}".strip()
    found = await attempt(in_thread(subject_of, session.folder, revision))  # the turn tells a failure
    subject_id = found.value.id if found.value else "-"
    return await session.send(message, written=focus, mode=f"audit {subject_id} {revision}")


async def from_command_line(session: Session, words: Sequence[str]) -> int:
    messages = [word for word in words if any(map(str.isspace, word))]
    revisions = [word for word in words if word not in messages]
    if len(revisions) > 1:
        raise AiaError(
            f"--audit takes one revision, not '{shorten(' '.join(revisions))}'. "
            "Write a range as A..B, and put quotes around a message."
        )
    if not revisions:
        await in_thread(_refuse_a_partial_commit, session.folder)
    async with session.working(reload=False):
        turn = await audit(session, "".join(revisions), " ".join(messages).strip())
    return turn.status


def _refuse_a_partial_commit(folder: Path) -> None:
    """In a commit's hook, a pass would vouch for staged versions that no robot has read."""
    commits_the_index = os.path.basename(os.environ.get("GIT_INDEX_FILE", "")) == "index"
    if commits_the_index and (names := edited_since_staged(folder)):
        raise AiaError(
            f"The commit would take {shorten(', '.join(names), 400)} as staged, and the audit reads "
            "later edits. Stage those, or set them aside with `git stash --keep-index`."
        )


async def from_chat(session: Session, args: str) -> None:
    first, _, rest = args.partition(" ")
    # A misspelt range must be an error, and not the first word of what to look for.
    if not rest or re.search(r"\.\.|[~^]", first) or await in_thread(is_revision, session.folder, first):
        await audit(session, first, unquoted(rest.strip()))
    else:
        await audit(session, "", unquoted(args))


async def from_client(session: Session, revision: str = "", focus: str = "") -> dict[str, Any]:
    async with session.working(reload=False):
        turn = await audit(session, revision.strip(), focus)
    if turn.error:
        raise Incomplete(turn.error, turn.text) if turn.text else AiaError(turn.error)
    return turn.data
