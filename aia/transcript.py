"""One robot's view of the shared transcript, in a shape that the strictest server accepts."""

from __future__ import annotations

from aia.messages import Message, Transcript

_INTERRUPTED = "(I was interrupted here.)"


def view(transcript: Transcript, seat: str, model: str, *, tools: bool) -> Transcript:
    """The robot's own answers are the assistant's, and everyone else's are labelled text from the user.

    The result starts with the user, alternates, and ends with something to answer. Tool calls stay
    calls only for the model that made them, and only while it has tools: servers refuse each
    other's call ids and signatures, and calls to tools that the request does not define.
    """
    seen: list[Message] = []
    heard: list[str] = []  # the others' answers wait, so that this robot's follows the question

    def hear_others() -> None:
        if heard:
            _append(seen, Message("user", "\n\n".join(heard)))
            heard.clear()

    for message in transcript:
        if message.role == "user":
            hear_others()
            _append(seen, message)
        elif message.seat != seat:
            if message.role == "assistant" and message.text.strip():
                heard.append(f'<answer from="{message.robot}">\n{message.text}\n</answer>')
        elif message.role == "tool" or message.tool_calls:
            _append(seen, message if tools and message.model == model else _as_prose(message))
        elif message.text.strip():
            _append(seen, message)
    hear_others()
    if seen and seen[-1].role == "assistant":
        seen.append(Message("user", "Go on."))
    return tuple(seen)


def _as_prose(message: Message) -> Message:
    if message.role == "tool":
        return Message("assistant", f"(The tool returned: {message.text})")
    calls = [f"(I called the tool {call.name} with {call.arguments or '{}'}.)" for call in message.tool_calls]
    return Message("assistant", "\n".join([message.text, *calls]).strip())


def _append(seen: list[Message], message: Message) -> None:
    last = seen[-1].role if seen else None
    if last is None and message.role != "user":
        seen.append(Message("user", "(The conversation so far.)"))
    elif last == "tool" and message.role == "user":
        seen.append(Message("assistant", _INTERRUPTED))
    elif last == message.role != "tool":
        earlier = seen.pop()
        text = "\n\n".join(filter(None, (earlier.text, message.text)))
        message = message._replace(text=text, attachments=earlier.attachments + message.attachments)
    seen.append(message)
