"""A scripted reply in OpenAI's Responses API, and a request of that API as messages."""

import itertools

from .wire import event

_serial = itertools.count(1)


def as_messages(body):
    """Its items in the shape of chat completions, for which the checks and the properties are written."""
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "function_call_output":
            messages.append(
                {"role": "tool", "tool_call_id": item["call_id"], "content": _parts(item["output"])}
            )
        elif kind == "message" and item["role"] != "assistant":
            messages.append({"role": item["role"], "content": _parts(item["content"])})
        elif kind in ("message", "function_call"):
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": [], "tool_calls": []})
            if kind == "message":
                messages[-1]["content"] += _parts(item["content"])
            else:
                messages[-1]["tool_calls"].append({"id": item["call_id"], "function": item})
    return messages


def _parts(content):
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [part | {"type": "text"} if "text" in part else part for part in content]


def _output(reply):
    def item(kind, prefix, **fields):
        return {"type": kind, "id": f"{prefix}_{next(_serial)}", "status": "completed", **fields}

    items = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        items.append(item("reasoning", "rs", summary=summary, encrypted_content="sealed"))
    if reply.sources:
        items.append(item("web_search_call", "ws", action={"type": "search", "query": "news"}))
    if reply.text:
        notes = [
            {"type": "url_citation", "url": url, "title": title, "start_index": 0, "end_index": 1}
            for url, title in reply.sources
        ]
        content = [{"type": "output_text", "text": reply.text, "annotations": notes}]
        phase = "commentary" if reply.tool_calls else "final_answer"
        items.append(item("message", "msg", role="assistant", content=content, phase=phase))
    for id, name, arguments in reply.calls("call"):
        items.append(item("function_call", "fc", call_id=id, name=name, arguments=arguments))
    return items


def responses_whole(reply, request, output=None):
    prompt, completion, cache_read, cache_write, reasoning = reply.tokens
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": cache_read, "cache_write_tokens": cache_write},
        "output_tokens": completion,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": prompt + completion,
    }
    reason = {"length": "max_output_tokens"}.get(reply.finish, reply.finish)
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": request.model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "error": None,
        "output": _output(reply) if output is None else output,
        "usage": usage if reply.usage else None,
    }


def responses_events(reply, request):
    numbers = itertools.count()

    def named(kind, **fields):
        return event(
            {"type": f"response.{kind}", "sequence_number": next(numbers), **fields}, f"response.{kind}"
        )

    output = _output(reply)
    response = responses_whole(reply, request, output)
    yield named("created", response=response | {"status": "in_progress", "output": [], "usage": None})
    for index, item in enumerate(output):
        empty = {"summary": [], "content": [], "arguments": "", "status": "in_progress"}
        begun = {name: empty.get(name, value) for name, value in item.items()}
        yield named("output_item.added", output_index=index, item=begun)
        kind, text, place = {
            "reasoning": ("reasoning_summary_text", reply.reasoning, {"summary_index": 0}),
            "message": ("output_text", reply.text, {"content_index": 0}),
        }.get(item["type"], ("function_call_arguments", item.get("arguments", ""), {}))
        for piece in reply.pieces(text):
            yield named(f"{kind}.delta", item_id=item["id"], output_index=index, delta=piece, **place)
        for number, note in enumerate(item.get("content", [{}])[0].get("annotations", ())):
            where = {"item_id": item["id"], "output_index": index, "annotation_index": number, **place}
            yield named("output_text.annotation.added", annotation=note, **where)
        if reply.end == "done" or index < len(output) - 1:
            yield named("output_item.done", output_index=index, item=item)
    if reply.end == "error":
        error = {"code": "server_error", "message": reply.error}
        yield named("failed", response=response | {"status": "failed", "error": error, "usage": None})
    if reply.end == "done":
        yield named(response["status"], response=response)
