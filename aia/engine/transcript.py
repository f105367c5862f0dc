"""One robot's view of the shared transcript, in a shape that the strictest server accepts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from aia.base.text import tagged
from aia.spec.messages import Message, Transcript


def view(transcript: Transcript, seat: str, model: str, *, tools: bool) -> Transcript:
    """The robot's own answers are the assistant's, and everyone else's are labelled text from the user.

    The result starts with the user, alternates, and ends with something to answer. Tool calls stay
    calls only for the model that made them, and only while it has tools: servers refuse each
    other's call ids and signatures, and calls to tools that the request does not define.
    """
    bare = (_for_model(message, model) for message in transcript)
    messages = _as_seen(bare, seat, model if tools else None)
    seen: list[Message] = []
    for role, group in groupby(_with_unique_ids(messages) if tools else messages, attrgetter("role")):
        run = list(group)
        if not seen and role != "user":
            seen.append(Message("user", "(The conversation so far.)"))
        elif role == "user" and seen and seen[-1].role == "tool":
            seen.append(Message("assistant", "(I was interrupted here.)"))
        seen += run if role == "tool" or len(run) == 1 else [_joined(run)]
    if seen and seen[-1].role == "assistant":
        seen.append(Message("user", "Go on."))
    return tuple(seen)


def _for_model(message: Message, model: str) -> Message:
    """The message without what is only on record, and without what only another model takes back."""
    role, text, attachments, robot, seat, author, calls, call_id, error, echo, *_ = message
    if role == "assistant":
        attachments = ()  # no server takes back the files that a model made
    return Message(
        role, text, attachments, robot, seat, author, calls, call_id, error, echo if author == model else None
    )


def _as_seen(transcript: Iterable[Message], seat: str, calling_model: str | None) -> Iterator[Message]:
    heard: list[Message] = []  # the others' answers wait, so that this robot's follows the question
    for message in transcript:
        if message.role == "user":
            yield from heard
            heard.clear()
            yield message
        elif message.seat != seat:
            if message.role == "assistant" and message.text.strip():
                heard.append(Message("user", tagged("answer", message.text, **{"from": message.robot})))
        elif message.role == "tool" or message.tool_calls:
            yield message if message.model == calling_model else _as_prose(message)
        elif message.text.strip():
            yield message
    yield from heard


def _as_prose(message: Message) -> Message:
    if message.role == "tool":
        return Message("assistant", f"(The tool returned: {message.text})")
    calls = [f"(I called the tool {call.name} with {call.arguments or '{}'}.)" for call in message.tool_calls]
    return Message("assistant", "\n".join([message.text, *calls]).strip())


def _with_unique_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """Some servers number each reply's calls from the start, and then refuse an id that comes twice."""
    used: set[str] = set()
    renamed: dict[str, str] = {}
    for message in messages:
        if message.tool_calls:
            renamed = {
                call.id: f"{call.id}-again{len(used)}" for call in message.tool_calls if call.id in used
            }
            calls = tuple(call._replace(id=renamed.get(call.id, call.id)) for call in message.tool_calls)
            used.update(call.id for call in calls)
            yield message._replace(tool_calls=calls)
        elif message.call_id in renamed:
            yield message._replace(call_id=renamed[message.call_id])
        else:
            yield message


def _joined(run: list[Message]) -> Message:
    text = "\n\n".join(message.text for message in run if message.text)
    attachments = tuple(attachment for message in run for attachment in message.attachments)
    # The echo of a lone answer stands for its text, which this no longer is.
    echo = run[-1].echo if run[-1].tool_calls else None
    return run[-1]._replace(text=text, attachments=attachments, echo=echo)
