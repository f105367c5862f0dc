"""`-m llm/MODEL`: the models of `llm` and its plugins, with the keys and aliases that `llm` has."""
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import cache
from typing import Any

from aia import (
    AiaError,
    Attachment,
    Chunk,
    Finish,
    Message,
    Model,
    ModelLister,
    Provider,
    ProviderError,
    Reasoning,
    Request,
    Service,
    Session,
    ToolCall,
    Usage,
    describe,
    did_you_mean,
    hookimpl,
    http_error,
    in_thread,
)

OTHER_NAMES = {"max_tokens": ("max_output_tokens", "max_completion_tokens", "num_predict")}


@cache
def models() -> dict[str, Any]:
    """Each model, by its id and by each alias. `llm` is slow to import, so that waits until now."""
    import llm

    return dict(llm.get_model_aliases())


def listed(session: Session) -> Iterator[tuple[str, str]]:
    for name, model in models().items():
        if name == model.model_id:
            abilities = {"tools": model.supports_tools, "images": "image/png" in model.attachment_types}
            yield f"llm/{name}", ", ".join(word for word, has in abilities.items() if has)


async def prepare(session: Session, model: Model) -> None:
    known = models() if models.cache_info().currsize else await in_thread(models)
    if model.id not in known:
        hint = did_you_mean(model.id, known) or " See --list-models llm/."
        raise AiaError(f"No plugin of llm has the model '{model.id}'.{hint}")
    import llm

    try:
        session.secrets.add(known[model.id].get_key() or "")
    except llm.NeedsKeyException as error:
        raise AiaError(f"{model.name}: {error}.") from None


def takes_schema(session: Session, request: Request) -> bool:
    return bool(models()[request.model.id].supports_schema)


async def stream(session: Session, request: Request) -> AsyncIterator[Chunk]:
    """A plugin's model blocks, so it runs in a thread, which stops at its next word after a cancel."""
    response = ask(session, request)
    loop = asyncio.get_running_loop()
    chunks: asyncio.Queue[Chunk | None] = asyncio.Queue()
    abandoned = threading.Event()

    def read() -> None:
        for chunk in reply(request, response):
            if abandoned.is_set():
                return
            loop.call_soon_threadsafe(chunks.put_nowait, chunk)

    reading = asyncio.create_task(in_thread(read))
    reading.add_done_callback(lambda _: chunks.put_nowait(None))
    try:
        while (chunk := await chunks.get()) is not None:
            yield chunk
        reading.result()
    except Exception as error:
        if status := getattr(error, "status_code", None):
            raise http_error(request.model.name, status, str(error)) from error
        raise ProviderError(f"{request.model.name}: {describe(error)}") from error
    finally:
        abandoned.set()
        reading.cancel()


def reply(request: Request, response: Any) -> Iterator[Chunk]:
    for event in response.stream_events():
        if event.type == "reasoning" and event.chunk:
            yield Reasoning(event.chunk)
        else:
            yield event.chunk if event.type == "text" else ""
    usage = response.usage()
    if usage.input is not None or usage.output is not None:
        yield Usage(usage.input or 0, usage.output or 0)
    if usage.output and usage.output == request.sampling.get("max_tokens"):  # llm tells no finish reason
        yield Finish(f"{request.model.name} reached its token limit.", limit="tokens")
        return
    for call in response.tool_calls():
        yield ToolCall(call.tool_call_id, call.name, json.dumps(call.arguments))
    if response.tool_calls():  # some models want their signed reasoning back with the results
        yield Finish(echo={"llm": [message.to_dict() for message in response.messages()]})


def ask(session: Session, request: Request) -> Any:
    """The response to the request, which has not begun."""
    import llm

    model = models()[request.model.id]
    tools = [llm.Tool(tool.name, tool.description, dict(tool.parameters)) for tool in request.tools]
    if tools and not model.supports_tools:
        session.warn_once(f"{request.model.name} takes no tools, so it is offered none.")
        tools = []
    conversation, history, last = replayed(request)
    conversation.model = model
    try:
        return conversation.prompt(
            **last,
            messages=history,
            system=request.system or None,
            schema=request.schema and dict(request.schema),
            tools=tools,
            options=options(session, request, model),
            stream=model.can_stream,
        )
    except (ValueError, llm.ModelError) as error:  # such as an option or a kind of file that it does not take
        raise AiaError(f"{request.model.name}: {' '.join(str(error).split())}") from error


def options(session: Session, request: Request, model: Any) -> dict[str, Any]:
    """The sampling under the model's own names, and whatever `--option` adds."""
    chosen = {}
    for name, value in request.sampling.items():
        names = [each for each in (name, *OTHER_NAMES.get(name, ())) if each in model.Options.model_fields]
        if names:
            chosen[names[0]] = value
        else:
            session.warn_once(f"{request.model.name} takes no {name}, so none is sent.")
    return chosen | dict(request.extras.get("options", {}))


def replayed(request: Request) -> tuple[Any, list[Any], dict[str, Any]]:
    """The earlier turns as a conversation and as messages, and then the newest input.

    Older plugins read a conversation's responses, and newer ones a prompt's messages.
    """
    import llm

    class Recording(llm.Model):  # type: ignore[misc, unused-ignore]
        """Says again what was said."""

        model_id = "recording"
        supports_tools = True
        attachment_types = frozenset(
            file.media_type for each in request.messages for file in each.attachments
        )

        def execute(self, prompt: Any, stream: bool, response: Any, conversation: Any) -> Iterator[str]:
            for call in message.tool_calls:
                response.add_tool_call(llm.ToolCall(call.name, arguments_of(call), call.id))
            yield from filter(None, [message.text])

    conversation = Recording().conversation()
    history = [llm.system(request.system)] if request.system else []
    names = {call.id: call.name for each in request.messages for call in each.tool_calls}
    unanswered: list[Message] = []
    for message in request.messages:
        if message.role != "assistant":
            unanswered.append(message)
            continue
        given = as_input(unanswered, names)
        response = conversation.prompt(**given, messages=history, system=request.system or None)
        response.attachments = given["attachments"]
        spoken = response.messages()
        signed = message.echo.get("llm", ()) if isinstance(message.echo, dict) else ()
        history = [*response.prompt.messages, *([llm.Message.from_dict(each) for each in signed] or spoken)]
        unanswered = []
    return conversation, history, as_input(unanswered, names)


def as_input(messages: Sequence[Message], tool_names: dict[str, str]) -> dict[str, Any]:
    """What the user and the tools have said since the model spoke, as arguments for `prompt`."""
    import llm

    def files(attachments: Sequence[Attachment]) -> list[Any]:
        return [llm.Attachment(type=file.media_type, content=file.data) for file in attachments]

    from_user = [message for message in messages if message.role == "user"]
    return {
        "prompt": "\n\n".join(message.text for message in from_user) or None,
        "attachments": [file for message in from_user for file in files(message.attachments)],
        "tool_results": [
            llm.ToolResult(
                tool_names[message.call_id], message.text, files(message.attachments), message.call_id
            )
            for message in messages
            if message.role == "tool"
        ],
    }


def arguments_of(call: ToolCall) -> Any:
    """Another model may have written them, and badly. Its tool's result then says so."""
    try:
        return json.loads(call.arguments)
    except ValueError:
        return {}


@hookimpl
def aia_providers() -> list[Provider]:
    help = "The models of llm's plugins, as llm/MODEL"
    return [Provider("llm", stream, help, prepare=prepare, takes_schema=takes_schema)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(ModelLister, listed)]
