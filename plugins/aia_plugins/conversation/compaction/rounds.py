"""A robot's own summary of its older rounds. The transcript stays whole, and only its view is shortened."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile

from aia import Chunk, Finish, Message, Round, ToolCall, TooLong, Transcript, counted, tagged

from .fullness import Window, guessed_tokens
from .parts import summary_in_parts
from .words import repeated, users_words

_ASK = (
    "Stop here, and call no tool. Your context is nearly full, so all of the above will be replaced by "
    "notes that you write now. You will go on from those notes alone. Write down:\n"
    "- the user's goals, instructions and preferences\n"
    "- what is done, with every file that you changed and how\n"
    "- what you found out, with the exact paths, names, line numbers, commands and error messages that "
    "you will need again\n"
    "- what you tried that failed, and why\n"
    "- what is left, and your next step\n"
    "Carry over all that still matters of any earlier notes. Reply with the notes alone."
)
_INTRODUCTION = "The start of this conversation no longer fits. These are your own notes on it."
_ROUNDS_FOLLOW = "The rounds after this message came later than the notes, and may have done what they plan."
_LAST_ROUND_WENT = (
    "The results of your last calls were too large to keep. If you need them again, ask for a smaller part."
)
_SHARE_FOR_ROUNDS = 1 / 8
_SHARE_FOR_LAST_ROUND = 1 / 2
"""The model has yet to act on it. A page of a file can fill over a third of a 32k window."""
_LEAST_GAIN = 1 / 10
"""Of the window. Where little can go, a summary at each round would cost more than it frees."""


async def summary_of_older_rounds(coming: Round, window: Window) -> Message | None:
    """`None` if there is nothing to gain."""
    robot = coming.robot
    since_last_round = takewhile(lambda each: each.role == "user" and each.aside, reversed(coming.log))
    just_summed_up = any(each.aside == "summary" for each in since_last_round)
    starts = [] if just_summed_up else _starts_of_kept_rounds(coming.seen, window)
    cut = starts[0] if starts else len(coming.seen)
    older, kept = coming.seen[:cut], coming.seen[cut:]
    said = users_words(coming.log, window.size)
    words = [each for each in said if not _is_among(each, kept)]
    can_go = guessed_tokens(each for each in older if each.aside != "summary" and not _is_among(each, words))
    if can_go <= (0 if coming.refusal else _LEAST_GAIN * window.size):
        return None
    with robot.session.screen.activity(f"{robot.name} sums up its older rounds"):
        notes = await _notes(coming, older)
    pinned = "\n\n".join(_pinned(coming.log, robot.member.seat, kept))
    blocks = [_INTRODUCTION, tagged("summary", notes), _sequel(older, kept), pinned, repeated(words)]
    share = "had no room left" if coming.refusal else f"was {min(1, window.used / window.size):.0%} full"
    robot.session.notice(
        f"Compacted: {robot.name}'s context {share}, so a summary now stands for "
        f"{counted(len(older), 'older message')}."
    )
    files = tuple(file for each in words for file in each.attachments)
    text = "\n\n".join(filter(None, blocks))
    return Message("user", text, files, robot.name, time=time.time(), aside="summary", keeps=len(starts))


def _sequel(older: Transcript, kept: Transcript) -> str:
    """How the notes stand to the latest rounds. Unless it is told, a model does those again."""
    if kept:
        return _ROUNDS_FOLLOW
    return _LAST_ROUND_WENT if older[-1].role == "tool" else ""


def _starts_of_kept_rounds(seen: Transcript, window: Window) -> list[int]:
    """Where each of the latest rounds begins that there is room for."""
    starts: list[int] = []
    tokens = 0
    for at in reversed(range(len(seen))):
        tokens += guessed_tokens([seen[at]])
        if tokens > window.size * (_SHARE_FOR_ROUNDS if starts else _SHARE_FOR_LAST_ROUND):
            break
        if seen[at].role == "assistant":
            starts.insert(0, at)
    return starts


async def _notes(coming: Round, older: Transcript) -> str:
    """Asked at the end of the robot's own request, whose start is then read from the provider's cache."""
    request = coming.request_with((*older, Message("user", _ASK)))
    sampling = {name: value for name, value in request.sampling.items() if name != "max_tokens"}
    request = request._replace(schema=None, sampling=sampling, continues=False)
    with suppress(TooLong):
        chunks = [chunk async for chunk in coming.robot.session.request(request)]
        notes = "".join(chunk for chunk in chunks if isinstance(chunk, str))
        if notes.strip() and not any(map(_spoils_notes, chunks)):
            return notes
    return await summary_in_parts(coming.robot.but(max_tokens=None), _ASK, older)


def _spoils_notes(chunk: Chunk) -> bool:
    return isinstance(chunk, ToolCall) or (isinstance(chunk, Finish) and bool(chunk.cut_short))


def _is_among(message: Message, others: Iterable[Message]) -> bool:
    return any((each.time, each.text) == (message.time, message.text) for each in others)


def _pinned(log: Transcript, seat: str, kept: Transcript) -> list[str]:
    still_seen = {each.pinned for each in kept}
    own = (each.pinned for each in log if each.pinned and each.seat in (seat, ""))
    return [text for text in dict.fromkeys(own) if text not in still_seen]
