"""What a model server's refusal means, and whether to try again."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping
from typing import Any

from aia.base.errors import ProviderError, TooLong

Json = dict[str, Any]

OVERFLOW = "|".join(
    (
        r"context[ _]?(length|window|size|limit)|maximum context",  # OpenAI, llama.cpp and many more
        r"(prompt|input|request|messages?)( is| was| are)?[ _]too[ _](long|large)",  # Claude, Bedrock
        r"exceeds the maximum number of tokens",  # Gemini
        r"max(imum)?[ _](prompt|model|input|sequence|seq)[ _]len",  # xAI, vLLM
        r"reduce the length of the messages|input tokens exceed|too large for model",  # Groq, OpenAI, Mistral
        r"too many (input )?tokens[:.]|exceeded model token limit",  # Cohere, Moonshot
        r"range of input length|prompt exceeds max length|prompt token count of",  # DashScope, Z.ai, Copilot
        r"`inputs`.{0,40}must (be <=|have less than)|sequence length is greater",  # TGI, mistral.rs
        r"current length is \d+ while limit is|maximum allowed input length",  # Cerebras, OpenRouter
        r"prompt: (length|expected maxLength)|request payload size exceeds",  # Bedrock, Vertex
        r"input text length should not exceed|length limit exceeded",  # NLP Cloud, Hugging Face
    )
)
OVER_A_WHOLE_MINUTE = r"Request too large for .{0,200}tokens per min"
"""OpenAI and Groq say so of a request that no wait would let through."""
PER_MINUTE = r"per[ _-]?min|\b[TR]PM\b"
MINUTE_LIMIT_SECONDS = 20.0
"""How long to wait at a time, for a limit for the minute whose server does not say."""
NO_CREDIT = r"insufficient[_ ](quota|balance|credit)|credit balance|billing_|spend(ing)?[_ ]limit|PerDay"


def http_error(
    model: str, status: int | None, body: str, headers: Mapping[str, str] = {}, *, successor: str = ""
) -> ProviderError:
    """What a server's refusal means. `status` is None for an error inside a stream.

    `headers` has its names in lower case. `successor` is offered if the model itself was refused.
    """
    error = _meaning(model, status, body, headers, successor)
    error.status = error.status or status
    error.body = body
    return error


def _meaning(
    model: str, status: int | None, body: str, headers: Mapping[str, str], successor: str
) -> ProviderError:
    error = _innermost_error(body)
    reason = " ".join(str(error.get("message") or error.get("detail") or body).split())
    # Cut between words, so that no half of a quoted key escapes redaction.
    reason = (reason[:400].rpartition(" ")[0] if len(reason) > 400 else reason).rstrip(".")
    if status is None and isinstance(error.get("code"), int):
        status = error["code"]
    said = f"{model} failed{f' with HTTP {status}' if status else ''}: {reason or 'no reason given'}."
    overflow = OVER_A_WHOLE_MINUTE if status == 429 else OVERFLOW
    if status == 413 or re.search(
        overflow, f"{reason}. {error.get('code')} {error.get('type')}", re.IGNORECASE
    ):
        return TooLong(f"{said} The conversation is too long for it: use /compact, or send less.")
    if status == 401:
        return ProviderError(f"{said} Check the key; --list-providers shows where it comes from.")
    if successor and status in (400, 404, 410) and (status != 400 or "model" in reason.lower()):
        return ProviderError(f"{said} If it is retired, its successor is {successor}.")
    wait = _retry_after(headers, body)
    # Gemini words a limit for the minute as OpenAI words an empty account, but says when to come back.
    exhausted = re.search(NO_CREDIT, body, re.IGNORECASE) or ("current quota" in reason and wait is None)
    if status is None:
        kind = f"{error.get('type')} {error.get('code')}"
        lasting = re.search("invalid|authentication|permission|not_found", kind)
        passing = not lasting or "tool_use_failed" in kind  # the model may well do better next time
    else:
        passing = status in (408, 409, 429) or (status >= 500 and status != 501)
    if status == 429 and wait is None and re.search(PER_MINUTE, body, re.IGNORECASE):
        wait = MINUTE_LIMIT_SECONDS
    retry = passing and not exhausted and headers.get("x-should-retry") != "false"
    return ProviderError(said, retry=retry, retry_after=wait, status=status)


def _innermost_error(body: str) -> Json:
    try:
        error = json.loads(body)
    except ValueError:
        title = re.search("<title>([^<]*)", body)  # a gateway's error page
        return {"message": title[1]} if title else {}
    error = error[0] if isinstance(error, list) and error else error
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return {"message": error}
    return _with_upstream_cause(error)


def _with_upstream_cause(error: Json) -> Json:
    """A gateway's error with its provider's words, which OpenRouter puts aside and others put as JSON."""
    metadata = error.get("metadata")
    raw = metadata.get("raw") if isinstance(metadata, dict) else None
    if raw:
        text = raw if isinstance(raw, str) else json.dumps(raw)
        return error | {"message": _innermost_error(text).get("message") or text}
    message = error.get("message")
    if isinstance(message, str) and message.lstrip().startswith("{"):
        return error | {"message": _innermost_error(message).get("message") or message}
    return error


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    for text, pattern, unit in (
        (headers.get("retry-after-ms", ""), r"^(\d+\.?\d*)$", 0.001),
        (headers.get("retry-after", ""), r"^(\d+\.?\d*)$", 1),
        (body, r'"retryDelay": *"(\d+\.?\d*)s"', 1),
        (body, r"try again in (\d+\.?\d*) ?s(?:econds?)?\b", 1),
        (body, r"try again in (\d+\.?\d*)ms\b", 0.001),
    ):
        if number := re.search(pattern, text):
            return float(number[1]) * unit
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None
