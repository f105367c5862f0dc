"""Saved steps: naming the work that they belong to, and making a turn of them after a break."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING

from aia.base.text import shorten, tagged
from aia.spec.messages import Message, Transcript
from aia.spec.turn_events import MessageAdded

if TYPE_CHECKING:
    from aia.engine.robot import Robot
    from aia.engine.turn import Turn

NO_RESULT = (
    "AIA was stopped before this call had a result. It may have run, in part or whole, or be running still. "
    "Check its effect before you call it again."
)
_STOPPED = "The turn was stopped before its end."

running_call: ContextVar[str] = ContextVar("running_call", default="")


def parent_of(turn: Turn | None) -> str:
    """The call or the turn from within which the calling code works."""
    return running_call.get() or (turn.parent if turn else "")


def step_key(robot: Robot, transcript: Transcript) -> str:
    """A digest of who is asked what, and how often the session has asked just that, as a vote does."""
    import hashlib

    digest = hashlib.sha256()
    texts = (message.text for message in transcript)
    for text in (robot.member.seat, robot.model, robot.member.instructions, *texts):
        digest.update(text.encode(errors="replace") + b"\0")
    content = digest.hexdigest()[:24]
    times_asked: Counter[str] = robot.session.state("aia.times_asked", Counter)
    times_asked[content] += 1
    return f"{content}-{times_asked[content]}"


def with_all_results(steps: Sequence[Message]) -> list[Message]:
    """One robot's steps, with a result after each call, in the order of the calls."""
    whole = []
    for at, message in enumerate(steps):
        if message.role == "tool":
            continue
        following = steps[at + 1 : at + 1 + len(message.tool_calls)]
        results = {each.call_id: each for each in reversed(following) if each.role == "tool"}
        missing = Message("tool", NO_RESULT, (), message.robot, message.seat, message.model, error=_STOPPED)
        whole.append(message)
        for call in message.tool_calls:
            whole.append(results.get(call.id) or missing._replace(call_id=call.id, time=message.time))
    return whole


def resumable(steps: Sequence[Message]) -> list[Message]:
    """The steps that a robot goes on from. A reply that broke off is asked for again."""
    return [each for each in with_all_results(steps) if not (each.role == "assistant" and each.error)]


def last_turn_of(transcript: Transcript) -> Transcript:
    """The messages from the last question on, even if a summary now stands for them."""
    while transcript and transcript[-1].replaces:
        transcript = transcript[-1].replaces
    questions = (at for at in reversed(range(len(transcript))) if transcript[at].is_question)
    return transcript[next(questions, len(transcript)) :]


def unfinished_seats(transcript: Transcript) -> set[str]:
    """The seats of the robots that did not get to the end of their last answer."""
    endings = {message.seat: message for message in last_turn_of(transcript)[1:] if message.seat}
    return {seat for seat, last in endings.items() if last.error or last.role != "assistant"}


def unfinished_turn(steps: Iterable[MessageAdded]) -> Transcript:
    """The messages of a turn that never ended, from its steps. The first step is the user's message."""
    (_, question), *later = steps
    replies = [message for log in _logs(later, "answer") for message in log]
    steering = (step.message for step in later if step.message.aside == "steering")
    return (question, *said_in_private(steering, replies), *replies, *closing_notes(question, replies, later))


def said_in_private(steering: Iterable[Message], replies: Sequence[Message]) -> list[Message]:
    """The user's words that only robots at work in private have heard, each once and for everyone."""
    kept = {message.time for message in replies if message.aside == "steering"}
    return list({each.time: each._replace(seat="") for each in steering if each.time not in kept}.values())


def awaited_answer(robot: Robot) -> Message:
    """The blank answer that a robot is left with if the turn is stopped before its first words."""
    return robot.message("")._replace(error=_STOPPED)


def never_given(replies: Sequence[Message], steps: Iterable[MessageAdded]) -> Transcript:
    """The awaited answers of the robots that have said nothing."""
    spoke = {message.seat for message in replies}
    awaited = {message.seat: message for origin, message in steps if message.seat and not origin.key}
    return tuple(message for seat, message in awaited.items() if seat not in spoke)


def closing_notes(question: Message, replies: Sequence[Message], steps: Sequence[MessageAdded]) -> Transcript:
    """What marks a turn as unfinished, and tells the next robot of the calls that were made in private."""
    stopped = Message("assistant", "", robot="AIA", seat="#0", error=_STOPPED, time=question.time)
    lasting = (step for step in steps if not step.origin.in_copy)
    called = [log for log in _logs(lasting, "draft") if any(message.tool_calls for message in log)]
    if done := "\n".join(line for log in called for message in log for line in _told(message)):
        text = f"{_STOPPED} This much had been done for it:\n{tagged('work_done', done)}"
        return (Message("user", text, time=question.time, aside="note"), stopped)
    if blanks := never_given(replies, steps):
        return blanks
    return () if unfinished_seats((question, *replies)) else (stopped,)


def _logs(steps: Iterable[MessageAdded], kind: str) -> list[list[Message]]:
    """The steps of each piece of work of one kind."""
    by_work: dict[str, list[Message]] = {}
    for origin, message in steps:
        if origin.key and origin.kind == kind:
            by_work.setdefault(origin.key, []).append(message)
    return [with_all_results(log) for log in by_work.values()]


def _told(message: Message) -> list[str]:
    if message.role == "tool":
        return [f"  Result: {shorten(message.text, 300)}"]
    if message.role == "user":
        return []
    said = [f"{message.robot}: {shorten(message.text, 1000)}"] if message.text.strip() else []
    return said + [
        f"{message.robot} called {each.name} {shorten(each.arguments, 300)}" for each in message.tool_calls
    ]
