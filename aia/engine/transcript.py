"""One robot's view of the shared transcript, in a shape that the strictest server accepts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from aia.base.text import tagged
from aia.spec.messages import Message, Transcript


def view(transcript: Transcript, seat: str, model: str, *, tools: bool) -> Transcript:
    """The messages of a `View`."""
    return View(transcript, seat, model, tools=tools).messages()


class View:
    """The robot's own answers are the assistant's, and everyone else's are labelled text from the user.

    Its latest summary stands for all before it but the rounds that it keeps. Tool calls stay calls only
    for the model that made them, and only while it has tools: servers refuse each other's call ids and
    signatures, and calls to tools that the request does not define.
    """

    def __init__(self, transcript: Transcript, seat: str, model: str, *, tools: bool) -> None:
        self.seen: list[Message] = []
        """The messages that the robot sees, as the transcript has them."""
        self._model = model
        self._tools = tools
        self._sendable = _Alternation()
        self.extend(_as_seen(transcript, seat))

    def extend(self, messages: Iterable[Message]) -> None:
        """Adds the robot's own next steps. That costs the same however long the conversation is."""
        for message in messages:
            if message.aside == "summary":
                kept = _latest_rounds(self.seen, message.keeps)
                self.seen = []
                self._sendable = _Alternation()
                self._add(message)
                for each in kept:
                    self._add(each._replace(echo=None))  # signed reasoning is bound to what came before it
            else:
                self._add(message)

    def messages(self) -> Transcript:
        """They start with the user, alternate, and end with something to answer."""
        messages = tuple(self._sendable.messages)
        if messages and messages[-1].role == "assistant":
            return (*messages, Message("user", "Go on."))
        return messages

    def _add(self, message: Message) -> None:
        self.seen.append(message)
        message = _for_model(message, self._model)
        is_tool_work = message.role == "tool" or message.tool_calls
        if is_tool_work and not (self._tools and message.model == self._model):
            message = _as_prose(message)
        self._sendable.add(message)


def _as_seen(transcript: Transcript, seat: str) -> Iterator[Message]:
    heard: list[Message] = []  # the others' answers wait, so that this robot's follows the question
    steering = {
        (each.time, each.text) for each in transcript if each.aside == "steering" and each.seat == seat
    }
    for message in transcript:
        if message.role == "user" and not (message.aside and message.seat):
            yield from heard
            heard.clear()
            yield message
        elif message.seat == seat:
            if message.role != "assistant" or message.tool_calls or message.text.strip():
                yield message
        elif message.role == "assistant" and message.text.strip():
            heard.append(Message("user", tagged("answer", message.text, **{"from": message.robot})))
        elif message.aside == "steering" and (message.time, message.text) not in steering:
            steering.add((message.time, message.text))  # each robot that was at work has a copy
            heard.append(message)
    yield from heard


def _latest_rounds(seen: list[Message], count: int) -> list[Message]:
    starts = [at for at, message in enumerate(seen) if message.role == "assistant"]
    return seen[starts[-min(count, len(starts))] :] if count and starts else []


def _for_model(message: Message, model: str) -> Message:
    """The message without what is only on record, and without what only another model takes back."""
    role, text, attachments, robot, seat, author, calls, call_id, error, echo, *_ = message
    if role == "assistant":
        attachments = ()  # no server takes back the files that a model made
    return Message(
        role, text, attachments, robot, seat, author, calls, call_id, error, echo if author == model else None
    )


def _as_prose(message: Message) -> Message:
    if message.role == "tool":
        return Message("assistant", f"(The tool returned: {message.text})")
    calls = [f"(I called the tool {call.name} with {call.arguments or '{}'}.)" for call in message.tool_calls]
    return Message("assistant", "\n".join([message.text, *calls]).strip())


class _Alternation:
    """Messages in which the user and the assistant take turns, and no call's id comes twice."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._used_ids: set[str] = set()
        self._renamed: dict[str, str] = {}

    def add(self, message: Message) -> None:
        message = self._with_unique_ids(message)
        last = self.messages[-1].role if self.messages else None
        if last is None and message.role != "user":
            self.messages.append(Message("user", "(The conversation so far.)"))
        elif last == "tool" and message.role == "user":
            self.messages.append(Message("assistant", "(I was interrupted here.)"))
        elif last == message.role != "tool":
            message = _joined(self.messages.pop(), message)
        self.messages.append(message)

    def _with_unique_ids(self, message: Message) -> Message:
        """Some servers number each reply's calls from the start, and then refuse an id that comes twice."""
        if message.tool_calls:
            used = self._used_ids
            again = [call.id for call in message.tool_calls if call.id in used]
            self._renamed = {each: f"{each}-again{len(used)}" for each in again}
            calls = tuple(
                call._replace(id=self._renamed.get(call.id, call.id)) for call in message.tool_calls
            )
            used.update(call.id for call in calls)
            return message._replace(tool_calls=calls)
        if message.call_id in self._renamed:
            return message._replace(call_id=self._renamed[message.call_id])
        return message


def _joined(first: Message, second: Message) -> Message:
    text = "\n\n".join(filter(None, (first.text, second.text)))
    # The echo of a lone answer stands for its text, which this no longer is.
    echo = second.echo if second.tool_calls else None
    return second._replace(text=text, attachments=first.attachments + second.attachments, echo=echo)
