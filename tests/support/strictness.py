"""What the strictest server of each protocol demands of a request, chat templates included."""

import json
import re

from .responses import as_messages

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


class Invalid(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise Invalid(problem)


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def check_responses(request):
    body = request.body
    require(body.get("store") is False, "store must be false, or the conversation is kept")
    for field in ("frequency_penalty", "presence_penalty", "max_tokens", "stream_options", "messages"):
        require(field not in body, f"Unknown parameter: '{field}'")
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        if item.get("type") == "reasoning":
            require(item.get("encrypted_content"), "reasoning that was not stored needs its content")
            require(following.get("id"), "reasoning must be followed by the item that it led to")
    _check_messages(request, as_messages(body))


def check_openai(request):
    messages = list(request.body.get("messages") or ())
    for number, message in enumerate(messages):
        if message["role"] == "tool":
            require(
                all(b["type"] == "text" for b in blocks(message["content"])), f"message {number}: only text"
            )
    if request.tools and re.match(r"gpt-(5\.6|6)", request.model):
        require(request.body.get("reasoning_effort") == "none", "tools with reasoning need /v1/responses")
    _check_messages(request, messages)


def _check_messages(request, messages):
    if messages and messages[0]["role"] in ("system", "developer"):
        _check_content(messages.pop(0).get("content"), "the system prompt")
    _check_common(request, messages)
    require(request.body.get("tools") != [], "tools must not be an empty list")
    follows = {
        None: ["user"],
        "user": ["assistant"],
        "assistant": ["user", "tool"],
        "tool": ["tool", "assistant"],
    }
    previous, awaited = None, []
    for number, message in enumerate(messages):
        role, where = message["role"], f"message {number}"
        require(role in follows[previous], f"{where}: the role {role} cannot follow {previous}")
        require(NAME.fullmatch(message.get("name") or "x"), f"{where}: invalid name")
        previous = role
        if role == "tool":
            require(message.get("tool_call_id") in awaited, f"{where}: a result that no call awaits")
            awaited.remove(message["tool_call_id"])
            continue
        require(not awaited, f"{where}: the calls {awaited} have no result")
        calls = message.get("tool_calls") or ()
        if not calls:
            _check_content(message.get("content"), where)
        awaited = [call["id"] for call in calls]
        require(all(awaited) and len(set(awaited)) == len(awaited), f"{where}: call ids must be unique")
        for call in calls:
            require(NAME.fullmatch(call["function"]["name"]), f"{where}: invalid tool name")
            require(_is_object(call["function"]["arguments"]), f"{where}: arguments must be a JSON object")
    require(not awaited, f"the calls {awaited} have no result")


def check_anthropic(request):
    messages = request.body.get("messages") or ()
    _check_common(request, messages)
    require("anthropic-version" in request.headers, "anthropic-version: header is required")
    require(isinstance(request.body.get("max_tokens"), int), "max_tokens: Field required")
    for penalty in ("frequency_penalty", "presence_penalty"):
        require(penalty not in request.body, f"{penalty}: Extra inputs are not permitted")
    budget = request.body.get("thinking", {}).get("budget_tokens", 1024)
    if "thinking" in request.body and request.body["thinking"]["type"] == "enabled":
        require(1024 <= budget < request.body["max_tokens"], "budget_tokens must be less than max_tokens")
        require("temperature" not in request.body, "temperature may only be 1 when thinking is enabled")
    for tool in request.body.get("tools", ()):
        for name in tool.get("input_schema", {}).get("properties", ()):
            require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name), "Property keys should match the pattern")
    awaited, seen = [], set()
    for number, message in enumerate(messages):
        where, content = f"message {number}", blocks(message.get("content"))
        require(message["role"] == ("user", "assistant")[number % 2], f"{where}: roles must alternate")
        _check_content(content, where)
        answered = [b.get("tool_use_id", "") for b in content[: len(awaited)]]
        require(sorted(answered) == sorted(awaited), f"{where}: must start with the results of {awaited}")
        stray = any(b["type"] == "tool_result" for b in content[len(awaited) :])
        require(not stray, f"{where}: a result that no call awaits")
        awaited = []
        for call in (b for b in content if b["type"] == "tool_use"):
            require(request.tools, "requests with tool_use blocks must define tools")
            require(NAME.fullmatch(call["id"]) and call["id"] not in seen, f"{where}: bad or repeated id")
            require(NAME.fullmatch(call["name"]), f"{where}: invalid tool name")
            require(isinstance(call["input"], dict), f"{where}: input must be an object")
            awaited.append(call["id"])
            seen.add(call["id"])


def _check_common(request, messages):
    require(request.model, "model is required")
    require(messages, "at least one message is required")
    resumes = any(block["type"] == "server_tool_use" for block in blocks(messages[-1].get("content")))
    require(messages[-1]["role"] != "assistant" or resumes, "the last message must not be the assistant's")
    require(all(map(NAME.fullmatch, request.tools)), f"invalid tool name among {request.tools}")
    require(len(set(request.tools)) == len(request.tools), "tool names must be unique")
    require(len(request.tools) <= 128, "at most 128 tools")


def _check_content(content, where):
    require(blocks(content), f"{where}: content must not be empty")
    for block in blocks(content):
        require(block["type"] != "text" or block["text"].strip(), f"{where}: text must not be blank")


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
