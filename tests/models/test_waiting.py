"""Waiting out a server's limits, and knowing which refusals no wait will mend."""

import json

import pytest

from aia import TooLong, http_error
from support.standin import Reply


def body(message, **fields):
    return json.dumps({"error": {"message": message, **fields}})


def limited(seconds):
    return Reply(status=429, error="Slow down", headers={"Retry-After": str(seconds)})


def test_a_limit_is_counted_down_until_ctrl_c(terminal, server):
    server.script(limited(100))
    screen = terminal("--chat")
    screen.until("#=>")
    screen.send("hello\r")
    screen.until(lambda text: "next try in 9" in text)
    screen.send("\x03")
    screen.until(lambda text: "next try" not in text)
    assert len(server.requests) == 1


def test_a_stated_wait_uses_up_time_and_no_tries(talk, server):
    server.script(limited(1), limited(1))
    assert talk("gpt-4o-mini", retries=1).send() == "OK"
    server.script(limited(1), limited(1))
    chat = talk("gpt-4o-mini", retry_seconds=1.5)
    assert chat.send() == "" and "raise limits.retry_seconds" in chat.said


@pytest.mark.parametrize(
    ("message", "wait"),
    [
        ("Rate limit reached on tokens per min (TPM). Please try again in 6.5s.", 6.5),
        ("Rate limit reached on requests per min (RPM). Please try again in 120ms.", 0.12),
        ("This would exceed your rate limit of input tokens per minute.", 20),
        ("Too many tokens, please wait before trying again.", None),
    ],
)
def test_a_wait_is_read_from_the_words_of_a_limit(message, wait):
    error = http_error("m", 429, body(message))
    assert (error.retry, error.retry_after) == (True, wait)


TOO_LONG = {
    "OpenAI": (400, body("Input tokens exceed the configured limit of 272000 tokens.")),
    "OpenAI's code": (None, body("No.", code="context_length_exceeded")),
    "OpenAI's limit": (429, body("Request too large for gpt-4o in organization o on tokens per min (TPM)")),
    "Claude": (400, body("prompt is too long: 210000 tokens > 200000 maximum")),
    "Claude's bytes": (413, body("Request exceeds the maximum allowed number of bytes.")),
    "Bedrock": (400, '{"message": "Input is too long for requested model."}'),
    "Bedrock's schema": (
        400,
        body("Malformed input request: #/prompt: expected maxLength: 42000, actual: 50000"),
    ),
    "Cerebras": (400, body("Current length is 9000 while limit is 8192")),
    "Hugging Face": (400, "Failed to buffer the request body: length limit exceeded"),
    "OpenRouter's own": (
        400,
        body("Input length 9000 exceeds the maximum allowed input length of 8192 tokens."),
    ),
    "Vertex": (400, body("Request payload size exceeds the limit: 20971520 bytes.")),
    "Cohere": (
        400,
        '{"message": "too many tokens: total number of tokens in the prompt cannot exceed 4081"}',
    ),
    "DashScope": (400, body("Range of input length should be [1, 129024]")),
    "Groq": (400, body("Please reduce the length of the messages or completion.")),
    "llama.cpp": (400, body("No.", type="exceed_context_size_error")),
    "LM Studio": (400, '{"error": "The number of tokens to keep is greater than the context length"}'),
    "Mistral": (400, '{"message": "Prompt contains 40000 tokens, too large for model with 32768 maximum"}'),
    "Moonshot": (400, body("Invalid request: Your request exceeded model token limit: 262144")),
    "nginx": (413, "<html><title>413 Request Entity Too Large</title></html>"),
    "OpenRouter": (400, body("Provider returned error", metadata={"raw": body("prompt is too long")})),
    "TGI": (422, '{"error": "`inputs` tokens + `max_new_tokens` must be <= 4096"}'),
    "vLLM": (400, body("The decoder prompt (length 9000) is longer than the maximum model length of 8192.")),
    "xAI": (400, '{"error": "This model\'s maximum prompt length is 131072 but the request contains more"}'),
    "Z.ai": (400, body("Prompt exceeds max length", code="1261")),
}


@pytest.mark.parametrize("who", TOO_LONG)
def test_each_servers_refusal_of_a_long_request_is_the_same_error(who):
    error = http_error("m", *TOO_LONG[who])
    assert isinstance(error, TooLong) and not error.retry


@pytest.mark.parametrize(
    "message",
    ["max_tokens is too large: 99999", "Invalid 'tools': array too long.", "The image exceeds 5 MB maximum"],
)
def test_a_refusal_that_a_summary_would_not_mend_is_another(message):
    assert not isinstance(http_error("m", 400, body(message)), TooLong)
