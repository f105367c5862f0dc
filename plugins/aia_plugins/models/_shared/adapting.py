"""Cuts a request to what its model takes, and puts the user's wishes in its provider's terms."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from itertools import takewhile
from typing import Any

from aia import (
    AiaError,
    ChatCompletions,
    Chunk,
    Finish,
    Message,
    Request,
    Session,
    Tool,
    ToolCall,
    plain_names,
    plain_schema,
)

from .caching import CacheMarks, with_passing_last
from .profiles import Profile, fingerprint
from .quirks import ALL_EFFORTS, PENALTIES
from .signed_thinking import with_valid_thinking

Json = dict[str, Any]

_THINKING_TOKENS = {"low": 2048, "medium": 8192, "high": 16_384, "max": 48_000}
_LEAST_THINKING_TOKENS = 1024
_MUST_CALL = "You must answer with a call of a tool."


class AdaptedRequest:
    """A request as its model takes it. The user is told, once, of each thing that is left out."""

    def __init__(
        self, session: Session, request: Request, profile: Profile, protocol: str = "openai"
    ) -> None:
        self._session = session
        self._name = request.model.name
        self._own_names: dict[str, dict[str, str]] = {}
        self.left_out: dict[str, str] = {}
        """The reason for each part that is not sent, as `Provider.leaves_out` gives them."""
        self.profile = profile
        self.max_tokens: int = request.sampling.get("max_tokens") or profile.max_output or 8192
        """The answer's limit, for a protocol that demands one. Thinking counts toward it."""
        self.web_search = bool(request.extras.get("web_search"))
        wants_thinking = bool(request.extras.get("thinking"))
        self.effort = self._effort(request.extras.get("effort", ""), wants_thinking, protocol)
        """The level of reasoning in the model's own words, or '' to leave that to the model."""
        self.shows_thinking = wants_thinking and self.effort != "none" and profile.efforts != ()
        self._seed = self._usable_seed(request.extras.get("seed"), protocol)
        request = request._replace(
            sampling=self._sampling(request.sampling, protocol),
            tools=tuple(self._tools(request.tools)) if request.tools else (),
            messages=tuple(map(self._readable, request.messages)),
        )
        request = self._with_usable_call_rules(request)
        if profile.cache and not profile.cache.marks_answers:
            request = with_passing_last(request)
        self.request = request
        self.cache = CacheMarks(session, request, profile.cache)
        self._checksum = 0

    @asynccontextmanager
    async def under_way(self) -> AsyncIterator[None]:
        """The time in which it is sent. Make its body in there, to have the cache's marks."""
        try:
            await self.cache.choose()
            self.drop_invalid_thinking()
            yield
        finally:
            self.cache.request_ended()

    def drop_invalid_thinking(self) -> None:
        if self.profile.binds_thinking:
            refusals = self.profile.refused_signatures
            self.request, self._checksum = with_valid_thinking(self.request, self.cache.cuts, refusals)

    def cache_options(self) -> Json:
        """The body's fields for the cache."""
        return dict(self.profile.cache.options) if self.profile.cache else {}

    def _usable_seed(self, seed: int | None, protocol: str) -> int | None:
        profile = self.profile
        takes_one = protocol == "openai" and profile.family != "claude" and "seed" not in profile.refuses
        if seed is None or takes_one:
            return seed
        self._leave_out("seed", "takes no seed", "none is sent")
        return None

    def _with_usable_call_rules(self, request: Request) -> Request:
        """The request without rules for calls that its server refuses. A required call is then asked for."""
        refuses = self.profile.refuses
        if not request.tools:
            return request._replace(must_call=False, one_call=False)
        if "parallel_tool_calls" in refuses:
            request = request._replace(one_call=False)
        thinks = self.profile.family == "claude" and (self.shows_thinking or self.effort not in ("", "none"))
        if request.must_call and (thinks or "tool_choice" in refuses):
            return request._replace(must_call=False, system=f"{request.system}\n\n{_MUST_CALL}".lstrip())
        return request

    def _effort(self, wanted: str, wants_thinking: bool, protocol: str) -> str:
        profile = self.profile
        levels = profile.levels
        if not levels:
            if wanted not in ("", "none"):
                self._leave_out("effort", f"does not take the effort {wanted}", "it is left out")
            return ""
        if not wanted and not (wants_thinking and profile.default_effort == "none"):
            return ""
        if profile.thinking_budget and self.max_tokens <= _LEAST_THINKING_TOKENS and wanted != "none":
            reason = f"needs a max_tokens above {_LEAST_THINKING_TOKENS} to reason"
            self._leave_out("effort", reason, "it is not asked to")
            return ""
        rank = ALL_EFFORTS.index(wanted or "medium")
        offered = [level for level in levels if level != "none" or wanted == "none"] or levels
        if protocol == "openai" and "max_effort" in profile.responses_for and "max" in offered:
            offered = [level for level in offered if level != "max"] or offered
        nearest = min(reversed(offered), key=lambda level: abs(ALL_EFFORTS.index(level) - rank))
        # To the user `max` is the highest level that a model has, whatever its name.
        if wanted not in ("", nearest) and (wanted != "max" or wanted in (*levels, *profile.refuses)):
            self._tell(f"does not take the effort {wanted}, so {nearest} is sent")
        return nearest

    def _sampling(self, wanted: Mapping[str, Any], protocol: str) -> Json:
        profile = self.profile
        sampling = dict(wanted)
        reasons = profile.efforts != () and (self.effort or profile.default_effort) != "none"
        for name in wanted:
            if name in profile.refuses or (name in PENALTIES and protocol != "openai"):
                if wanted[name] or name not in PENALTIES:  # a penalty of 0 is none
                    self._leave_out(name, f"takes no {name}", "none is sent")
            elif reasons and name in profile.refuses_while_reasoning:
                self._leave_out(name, f"takes no {name} while it reasons", "none is sent")
            else:
                continue
            del sampling[name]
        if not profile.top_p_with_temperature and "temperature" in sampling and sampling.pop("top_p", 1) != 1:
            self._leave_out("top_p", "takes no top_p beside a temperature", "none is sent")
        return sampling

    def _tools(self, tools: tuple[Tool, ...]) -> Iterator[Tool]:
        if not self.profile.tools:
            self._leave_out("tools", "was not made to call tools", "it answers without them")
            return
        for tool in tools:
            try:
                schema = plain_schema(tool.parameters, inline=not self.profile.follows_refs)
            except ValueError as error:
                self._leave_out("tools", f"is not offered the tool {tool.name}, since {error}")
                continue
            if self.profile.family == "claude" or "claude" in self._name:
                schema, self._own_names[tool.name] = plain_names(schema)
            # Strict mode may refuse a schema that has been rewritten.
            strict = tool.strict and schema == tool.parameters and "strict" not in self.profile.refuses
            yield tool._replace(parameters=schema, strict=strict)

    def _readable(self, message: Message) -> Message:
        """A tool's result, with a description in place of each file that the model cannot take."""
        if message.role != "tool" or not message.attachments:
            return message
        lines = [message.text]
        kept = []
        for file in message.attachments:
            is_image = file.media_type in ("image/png", "image/jpeg", "image/gif", "image/webp")
            is_pdf = file.media_type == "application/pdf" and self.profile.listed
            if fingerprint(file) in self.profile.refused_files:
                self._tell(f"refused {file.name}, so it gets a description in its place")
                lines.append(f"[You cannot see {file.name}: your server refused it. A smaller one may do.]")
            elif (is_image and self.profile.images) or (is_pdf and self.profile.pdfs):
                kept.append(file)
            else:
                lines.append(f"[You cannot see {file.name}: {file.media_type}, {len(file.data):,} bytes.]")
        return message._replace(text="\n".join(lines), attachments=tuple(kept))

    def _leave_out(self, part: str, reason: str, result: str = "") -> None:
        self.left_out[part] = f"{self._name} {reason}"
        self._tell(f"{reason}, so {result}" if result else reason)

    def _tell(self, news: str) -> None:
        self._session.warn_once(f"{self._name} {news}.")

    def chat_body(self, exchange: ChatCompletions) -> Json:
        """The body for chat completions, in the vendor's dialect."""
        profile = self.profile
        request = self.request
        with_reasoning = profile.returns_reasoning and bool(request.tools)
        body = exchange.body(
            describe_schema=not profile.listed, with_reasoning=with_reasoning, amend=self.cache.content
        )
        body |= self._chat_reasoning() | self.cache_options()
        if profile.signs_calls:
            _sign_calls(body["messages"])
        if self._seed is not None:
            body["seed"] = self._seed
        if "max_tokens" in body:
            body[profile.limit_field] = body.pop("max_tokens")
        if "stream_options" in profile.refuses:
            del body["stream_options"]
        if request.model.vendor == "openrouter" and self.web_search:
            body["plugins"] = [{"id": "web"}]
        return body

    def _chat_reasoning(self) -> Json:
        field = self.profile.effort_field
        if field == "reasoning_effort":
            return {field: self.effort} if self.effort else {}
        if not (self.effort or self.shows_thinking):
            return {}
        is_on = self.effort != "none"
        if field == "reasoning":
            return {field: {"effort": self.effort} if self.effort else {"enabled": True}}
        if field == "enable_thinking":
            return {field: is_on}
        fields: Json = {field: {"type": "enabled" if is_on else "disabled"}}
        if self.effort and is_on and "low" in (self.profile.efforts or ()):
            fields["reasoning_effort"] = self.effort
        return fields

    def claude_reasoning(self) -> Json:
        """The fields of Anthropic's protocol that ask for reasoning."""
        if self.effort == "none":
            return {"thinking": {"type": "disabled"}}
        if self.profile.adaptive_thinking and (self.effort or self.shows_thinking):
            display = {"display": "summarized"} if self.shows_thinking else {}
            level = {"output_config": {"effort": self.effort}} if self.effort else {}
            return {"thinking": {"type": "adaptive", **display}, **level}
        if not self.effort:
            return {}
        room = max(_LEAST_THINKING_TOKENS, self.max_tokens * 3 // 4)  # the rest is for the answer
        budget = min(_THINKING_TOKENS.get(self.effort, room), room)
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}

    def with_options(self, body: Json) -> Json:
        """The body with the user's own fields. A dot in a name reaches into an object, and null removes."""
        for name, value in self.request.extras.get("options", {}).items():
            value = _decoded(value)
            if name == "n" and value != 1:
                raise AiaError("The option n would mix several answers into one. Name the model twice in -m.")
            if name == "tools" and isinstance(value, list):
                value = [*body.get("tools", ()), *value]
            for part in reversed(name.split(".")):
                value = {part: value}
            body = _merged(body, value)
        return body

    def restored(self, chunk: Chunk) -> Chunk:
        """A chunk of the reply, with a tool's arguments under the names that the tool knows."""
        if isinstance(chunk, Finish) and chunk.echo and self.profile.binds_thinking:
            return chunk._replace(echo=chunk.echo | {"bound_to": self._checksum})
        if not (isinstance(chunk, ToolCall) and (own := self._own_names.get(chunk.name))):
            return chunk
        arguments = _decoded(chunk.arguments)
        if not isinstance(arguments, dict):
            return chunk
        return chunk._replace(arguments=json.dumps({own.get(n, n): value for n, value in arguments.items()}))


def _sign_calls(messages: list[Json]) -> None:
    """Gemini documents this signature for calls that have none, such as those that a summary has kept."""
    signature = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    for message in takewhile(lambda each: each["role"] != "user", reversed(messages)):
        for call in message.get("tool_calls", ())[:1]:
            call.setdefault("extra_content", signature)


def _decoded(value: Any) -> Any:
    """The data that a text stands for as JSON, or else the value itself."""
    try:
        return json.loads(value, parse_constant=str) if isinstance(value, str) else value
    except ValueError:
        return value


def _merged(base: Any, changes: Any) -> Any:
    if not isinstance(changes, dict):
        return changes
    merged = dict(base) if isinstance(base, dict) else {}
    for name, value in changes.items():
        merged[name] = _merged(merged.get(name), value)
        if value is None:
            del merged[name]
    return merged
