"""OpenAI's Responses API, with the same three steps as `ChatCompletions`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from aia import (
    Attachment,
    ChatCompletions,
    Chunk,
    Finish,
    Message,
    ProviderError,
    Reasoning,
    Source,
    ToolCall,
    Usage,
    http_error,
)
from aia_plugins.models._shared.adapting import AdaptedRequest
from aia_plugins.models._shared.prefixes import SYSTEM

Json = dict[str, Any]


class Responses:
    def __init__(self, adapted: AdaptedRequest) -> None:
        self.request = adapted.request
        self._adapted = adapted
        self._items: list[Json] = []
        self._response: Json = {}
        self._streamed = False
        """Whether the text of the item under way has come in pieces."""
        self._gap = ""
        """What parts the next message's text from the last one's."""
        self._has_reasoned = False

    @property
    def searches(self) -> int:
        """The number of searches that are billed. To open a page, or to look in one, is free."""
        counted = (self._response.get("tool_usage") or {}).get("web_search") or {}
        calls = (item for item in self._items if item["type"] == "web_search_call")
        kinds = [(call.get("action") or {}).get("type", "search") for call in calls]
        return int(counted.get("num_requests", kinds.count("search")))

    def body(self) -> Json:
        request = self.request
        # As the first item the system prompt is part of the cached prefix, which `instructions` is not.
        marked = partial(self._adapted.cache.content, text_type="input_text")
        items: list[Json] = []
        if request.system.strip():
            items.append({"role": "system", "content": marked(SYSTEM, request.system)})
        for index, message in enumerate(request.messages):
            if message.role == "assistant":
                items += _answer(message)
            elif message.role == "tool":
                output = marked(index, _content(message))
                items.append({"type": "function_call_output", "call_id": message.call_id, "output": output})
            else:
                items.append({"role": "user", "content": marked(index, _content(message))})
        body = {"model": request.model.id, "input": items, "stream": True, "store": False, **request.sampling}
        body |= self._adapted.cache_options()
        if "max_tokens" in body:
            body["max_output_tokens"] = body.pop("max_tokens")
        if tools := self._tools():
            body |= {"tools": tools, **ChatCompletions.call_rules(request)}
        if request.schema is not None:
            body["text"] = {
                "format": {"type": "json_schema", **ChatCompletions.answer_format(request.schema)}
            }
        if self._adapted.effort:
            body["reasoning"] = {"effort": self._adapted.effort}
        if self._adapted.shows_thinking:
            body.setdefault("reasoning", {})["summary"] = "auto"
        if self._adapted.profile.efforts:
            body["include"] = ["reasoning.encrypted_content"]
        return body

    def _tools(self) -> list[Json]:
        tools: list[Json] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": tool.strict,  # left out, it would make every optional argument required
            }
            for tool in self.request.tools
        ]
        if self._adapted.web_search:
            tools.append({"type": "web_search"})
        return tools

    def read(self, event: Json) -> Iterator[Chunk]:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                yield self._gap + event["delta"]
                self._gap = ""
                self._streamed = True
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._has_reasoned = True
                yield Reasoning(event["delta"])
            case "response.reasoning_summary_part.added" if self._has_reasoned:
                yield Reasoning("\n\n")
            case "response.output_item.added":
                yield ""  # the input has been read
            case "response.output_item.done":
                yield from self._add(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                status = event["type"].removeprefix("response.")
                yield from self._close({"status": status, **event["response"]})
            case None if "output" in event:  # a whole reply
                yield from self._close(event)
            case _ if event.get("error"):
                raise http_error(self.request.model.name, None, json.dumps(event))

    def _add(self, item: Json) -> Iterator[Chunk]:
        self._items.append(item)
        if item["type"] == "reasoning" and not self._has_reasoned:
            yield Reasoning("\n\n".join(part["text"] for part in item.get("summary") or ()))
        if item["type"] != "message":
            return
        if text := _text_of(item):
            if not self._streamed:
                yield self._gap + text
            self._gap = "\n\n"
        self._streamed = False
        for part in item.get("content") or ():
            for note in part.get("annotations") or ():
                if note.get("url"):
                    yield Source(note["url"], note.get("title") or "")

    def _close(self, response: Json) -> Iterator[Chunk]:
        self._response = response
        if not self._items:
            for item in response.get("output") or ():
                yield from self._add(item)
        if (usage := response.get("usage")) and usage.get("input_tokens"):
            cache = usage.get("input_tokens_details") or {}
            yield Usage(
                input=usage["input_tokens"],
                output=usage.get("output_tokens") or 0,
                cache_read=cache.get("cached_tokens") or 0,
                cache_write=cache.get("cache_write_tokens") or 0,
                reasoning=(usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
            )
            yield from ChatCompletions.cost_in(usage)
        if response.get("error"):
            raise http_error(self.request.model.name, None, json.dumps({"error": response["error"]}))

    def end(self, *, closed: bool = False) -> Iterator[Chunk]:
        name = self.request.model.name
        if not self._response:
            raise ProviderError(f"{name} ended its stream early.", retry=True)
        if reason := self._why_incomplete():
            yield ChatCompletions.cut_short(name, reason)
            return
        for item in self._items:
            if item["type"] == "function_call":
                yield ToolCall(item.get("call_id", ""), item.get("name", ""), item.get("arguments") or "{}")
        yield Finish(echo={"items": [kept for item in self._items if (kept := _kept(item))]})

    def _why_incomplete(self) -> str:
        response = self._response
        if (status := response.get("status")) != "completed":
            return str((response.get("incomplete_details") or {}).get("reason") or status)
        limit = self.request.sampling.get("max_tokens")
        if limit and (response.get("usage") or {}).get("output_tokens") == limit:
            return "max_output_tokens"  # which Ollama calls completed
        return ""


def _text_of(item: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in item.get("content") or ())


def _kept(item: Json) -> Json | None:
    """An item as the echo holds it: without the text and the arguments, which the message has."""
    fields = {name: value for name, value in item.items() if value is not None}
    if item["type"] == "message":
        length = len(_text_of(item))
        return fields | {"content": length} if length else None
    if item["type"] == "function_call":
        return fields | {"arguments": ""}
    if item["type"] == "reasoning" and not (item.get("encrypted_content") or item.get("content")):
        return None  # the server has stored nothing that its id could stand for
    return fields


def _answer(message: Message) -> list[Json]:
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.tool_calls
    ]
    words = [{"role": "assistant", "content": message.text}] if message.text.strip() else []
    return _echoed(message, calls) or [*words, *calls]


def _echoed(message: Message, calls: list[Json]) -> list[Json]:
    """The items as the model made them, or none if the message has changed since."""
    kept = (message.echo or {}).get("items", ())
    lengths = [item["content"] for item in kept if item["type"] == "message"]
    if len(message.text) != sum(lengths) + 2 * len(lengths[1:]):
        return []
    if len(calls) != sum(item["type"] == "function_call" for item in kept):
        return []
    items = []
    text = message.text
    unused_calls = iter(calls)
    for item in kept:
        if item["type"] == "message":
            part = {"type": "output_text", "text": text[: item["content"]], "annotations": []}
            text = text[item["content"] + 2 :]
            item = item | {"content": [part]}
        elif item["type"] == "function_call":
            item = item | next(unused_calls)
        items.append(item)
    return items


def _content(message: Message) -> str | list[Json]:
    if not message.attachments:
        return message.text
    words = [{"type": "input_text", "text": message.text}] if message.text.strip() else []
    return [*map(_attachment, message.attachments), *words]


def _attachment(file: Attachment) -> Json:
    url = ChatCompletions.data_url(file)
    if file.media_type.startswith("image/"):
        return {"type": "input_image", "image_url": url, "detail": "auto"}
    return {"type": "input_file", "filename": file.name.rpartition("/")[2], "file_data": url}
