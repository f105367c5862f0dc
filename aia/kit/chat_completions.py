"""OpenAI's chat completions format, which most servers and libraries speak, for providers to build on."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from aia.base.errors import ProviderError
from aia.engine import structured
from aia.kit.chat_completions_input import REASONING_FIELDS, Amend, data_url, is_strict, wire_messages
from aia.kit.http_errors import http_error
from aia.kit.unopened_thinking import UnopenedThinking
from aia.spec.messages import Attachment, Source, ToolCall
from aia.spec.provider import Chunk, Cost, Finish, Reasoning, Request, Usage

Json = dict[str, Any]

GOOD_ENDINGS = (
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "tool_use",
    "stop_sequence",
    "complete",
    "eos",
    "eos_token",
)
_TOKENS = Finish("reached its token limit", limit="tokens")
_CONTEXT = Finish("filled its context", limit="tokens")
_FILTER = Finish("was stopped by the provider's content filter", limit="filter")
CUT_SHORT = {
    **dict.fromkeys(["length", "max_tokens", "max_output_tokens"], _TOKENS),
    **dict.fromkeys(["model_length", "model_context_window_exceeded"], _CONTEXT),
    **dict.fromkeys(["content_filter", "sensitive", "refusal"], _FILTER),
    "error": Finish("was stopped by an error at the provider"),
    "abort": Finish("was stopped by the server"),
    "insufficient_system_resource": Finish("was stopped by an overloaded server"),
    "pause_turn": Finish("was paused by the server"),
    "schema_enforcement_failed": Finish("could not keep to the schema"),
}


class ChatCompletions:
    """One exchange: send `body()`, pass each streamed chunk to `read`, and finish with `end`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._finish_reason = ""
        self._calls: list[Json] = []
        self._call_at: dict[int | None, Json] = {}
        self._echo: dict[str, list[Any]] = {}
        self._sources: dict[str, str] = {}
        self._unopened = UnopenedThinking(request)

    def body(
        self,
        *,
        describe_schema: bool = False,
        with_reasoning: bool = False,
        amend: Amend = lambda index, content: content,
    ) -> Json:
        """`describe_schema` is for a server that enforces a schema without showing it to the model.

        `with_reasoning` is for one that demands the reasoning of every earlier reply back. `amend` gives
        each message's content from its index and its usual content. The system prompt's index is -1.
        """
        request = self.request
        instructions = request.system
        if describe_schema and request.schema is not None:
            instructions = f"{instructions}\n\n{structured.instructions(request.schema)}".lstrip()
        system = [{"role": "system", "content": amend(-1, instructions)}] if instructions.strip() else []
        body = {
            "model": request.model.id,
            "messages": [*system, *wire_messages(request.messages, with_reasoning, amend)],
            "stream": True,
            "stream_options": {"include_usage": True},
            **request.sampling,
        }
        if request.tools:
            functions = (
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                | ({"strict": True} if tool.strict else {})
                for tool in request.tools
            )
            body["tools"] = [{"type": "function", "function": function} for function in functions]
            body |= self.call_rules(request)
        if request.schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": self.answer_format(request.schema),
            }
        return body

    def read(self, chunk: Json) -> Iterator[Chunk]:
        """Takes a piece of a stream, or a whole reply."""
        for choice in chunk.get("choices") or ():
            if "delta" in choice:
                yield from self._read_delta(choice["delta"] or {})
            elif message := choice.get("message"):
                calls = [call | {"index": at} for at, call in enumerate(message.get("tool_calls") or ())]
                yield from self._read_delta(message | {"tool_calls": calls})
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
        for result in chunk.get("search_results") or chunk.get("citations") or ():
            self._cite({"url": result} if isinstance(result, str) else result)
        groq = chunk.get("x_groq") or {}
        if (usage := chunk.get("usage") or groq.get("usage")) and usage.get("prompt_tokens"):
            yield _usage(usage)
            yield from self.cost_in(usage)
        if error := chunk.get("error") or groq.get("error"):
            self._read_error(error)

    def _read_delta(self, delta: Json) -> Iterator[Chunk]:
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            yield self._unopened.release()  # this server sets the reasoning apart by itself
            yield Reasoning(thought)
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, str):
            yield self._unopened.feed(content)
        else:
            yield from _read_parts(content)
        for fragment in delta.get("tool_calls") or ():
            self._add_to_call(fragment)
        for note in delta.get("annotations") or ():
            self._cite(note.get("url_citation") or note)
        from_litellm = delta.get("provider_specific_fields") or {}
        self._cite(from_litellm.get("citation") or {})
        for field in REASONING_FIELDS:
            if delta.get(field):
                self._echo.setdefault(field, []).append(delta[field])

    def _cite(self, page: Json) -> None:
        if url := page.get("url"):
            self._sources[url] = page.get("title") or self._sources.get(url, "")

    def _read_error(self, error: Any) -> None:
        """Groq refuses a call that does not fit its tool. Passed on, the model can mend it."""
        if isinstance(error, dict) and error.get("code") == "tool_use_failed":
            with suppress(ValueError, LookupError, TypeError):
                call = json.loads(error["failed_generation"])
                function = {"name": call["name"], "arguments": call["arguments"]}
                self._add_to_call(
                    {"index": -1, "id": f"mend{len(self.request.messages)}", "function": function}
                )
                self._finish_reason = "tool_calls"
                return
        raise http_error(self.request.model.name, None, json.dumps({"error": error}))

    def end(self, *, closed: bool = False) -> Iterator[Chunk]:
        """`closed` says that the stream's closing event came, which makes up for a missing finish reason."""
        name = self.request.model.name
        reason = str(self._finish_reason).lower()
        if held := self._unopened.release():
            yield held
        if not (closed or reason):
            raise ProviderError(f"{name} ended its stream early.", retry=True)
        if reason and reason not in GOOD_ENDINGS:
            yield self.cut_short(name, reason)
            return
        if not self._calls:
            self._unopened.learn()
        for call in self._calls:
            yield ToolCall(call["id"], call["name"], _said_once("".join(call["arguments"])) or "{}")
        for url, title in self._sources.items():
            yield Source(url, title)
        echo: Json = {field: _joined(pieces) for field, pieces in self._echo.items()}
        if any(extras := [call.get("extra_content") for call in self._calls]):
            echo["extra_content"] = extras
        yield Finish(echo=echo or None)

    @staticmethod
    def cut_short(name: str, reason: str, explanation: str = "") -> Finish:
        """The end of a reply that stopped early, for a reason in OpenAI's or Anthropic's words."""
        known = CUT_SHORT.get(reason, Finish(f"stopped for the reason `{reason}`"))
        return known._replace(cut_short=f"{name} {known.cut_short}. {explanation}".strip())

    @staticmethod
    def answer_format(schema: Mapping[str, Any]) -> Json:
        """A schema as OpenAI's APIs take it for an answer."""
        return {"name": "answer", "schema": schema, "strict": is_strict(schema)}

    @staticmethod
    def call_rules(request: Request) -> Json:
        """The fields in which OpenAI's APIs take `must_call` and `one_call`."""
        rules: Json = {"tool_choice": "required"} if request.must_call else {}
        return rules | ({"parallel_tool_calls": False} if request.one_call else {})

    @staticmethod
    def data_url(file: Attachment) -> str:
        """A file as OpenAI's APIs take it."""
        return data_url(file)

    @staticmethod
    def cost_in(usage: Json) -> Iterator[Cost]:
        """The provider's own figure, if its usage has one: OpenRouter's, Perplexity's or xAI's."""
        dollars = usage.get("cost")
        if isinstance(dollars, dict):
            dollars = dollars.get("total_cost")
        if ticks := usage.get("cost_in_usd_ticks"):
            dollars = ticks / 1e10
        if isinstance(dollars, int | float):
            # With a key of the user's own, OpenRouter's figure is only its fee.
            details = usage.get("cost_details") or {}
            upstream = usage.get("is_byok") and details.get("upstream_inference_cost")
            yield Cost(dollars + (upstream or 0))

    def _add_to_call(self, fragment: Json) -> None:
        # Some servers send no index, or the same one for every call, so a new id starts a call too.
        index = fragment.get("index")
        id = fragment.get("id")
        function = fragment.get("function") or {}
        call = self._call_at.get(index)
        if call is None or (function.get("name") and call["name"] and _differ(id, call["id"])):
            call = self._call_at[index] = {"id": "", "name": "", "arguments": []}
            self._calls.append(call)
        call["id"] = call["id"] or id or ""
        call["name"] = call["name"] or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call["arguments"].append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if fragment.get("extra_content"):
            call["extra_content"] = fragment["extra_content"]


def _differ(id: str | None, known: str) -> bool:
    """A fragment with no id goes on with a call that has one. Where no call has, each name is a new call."""
    return id != known if id else not known


def _said_once(arguments: str) -> str:
    """Some servers send a call's arguments again at its end, or an empty object before them."""
    with suppress(ValueError, RecursionError):
        first, end = json.JSONDecoder().raw_decode(arguments)
        if first in ({}, json.loads(arguments[end:])):
            return arguments[end:]
    return arguments


def _read_parts(parts: list[Json]) -> Iterator[Chunk]:
    """Content as a list of typed parts, which is how Mistral sends reasoning."""
    for part in parts:
        yield from (Reasoning(thought.get("text", "")) for thought in part.get("thinking", ()))
        yield part.get("text", "")


def _joined(pieces: list[Any]) -> Any:
    """A streamed field made whole: a text, or a list of blocks whose own texts came in pieces."""
    if isinstance(pieces[0], str):
        return "".join(pieces)
    blocks: list[Json] = []
    for part in (part for piece in pieces for part in piece):
        last = blocks[-1] if blocks else {}
        same = all(last.get(key) == part.get(key) for key in ("type", "index"))
        if blocks and same and not last.get("signature") and "data" not in last:
            texts = {
                key: last[key] + (part.get(key) or "")
                for key in ("text", "thinking", "summary")
                if last.get(key)
            }
            last |= part | texts
        else:
            blocks.append(dict(part))
    return blocks


def _usage(usage: Json) -> Usage:
    prompt = usage["prompt_tokens"]
    details = usage.get("prompt_tokens_details") or {}
    completion = usage.get("completion_tokens") or 0
    # Gemini and xAI bill reasoning as output, yet count it only in the total.
    output = max(completion, (usage.get("total_tokens") or 0) - prompt)
    reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    return Usage(
        input=prompt,
        output=output,
        cache_read=details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        cache_write=details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0,
        reasoning=reasoning or output - completion,
    )
