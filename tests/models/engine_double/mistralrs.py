"""Takes the place of mistralrs in the worker, and asks the stand-in server instead of a model."""

import json
import os
import urllib.error
import urllib.request
from pathlib import Path
from types import SimpleNamespace as Record

ChatCompletionRequest = dict
ModelDType = Record(F32="f32")
Which = Record(Plain=dict)
ToolChoice = Record(Auto="auto")


class Runner:
    def __init__(self, which, token_source, in_situ_quant):
        print("a library's chatter on standard output")
        self.weights = "published"
        if "write_uqff" in which:
            Path(which["write_uqff"]).write_text(f"{in_situ_quant} by {os.getpid()}")
        if "from_uqff" in which:
            self.weights = Path(*which["from_uqff"]).read_text()
        if not self.weights:
            raise ValueError("header too small")

    def send_chat_completion_request(self, request):
        body = request | {"stream_options": {"include_usage": True}, "pid": os.getpid()}
        body["weights"] = self.weights
        if "tool_schemas" in body:
            body["tools"] = [json.loads(tool) for tool in body.pop("tool_schemas")]
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url, json.dumps(body).encode()
            )
        except urllib.error.HTTPError as error:
            raise ValueError(json.load(error)["error"]["message"]) from None
        with response:
            for line in response:
                if line.startswith(b"data: {"):
                    yield as_chunk(json.loads(line[6:]))


def as_chunk(event):
    if "error" in event:
        raise ValueError(event["error"]["message"])
    choice = (event["choices"] or [{"delta": {}, "finish_reason": None}])[0]
    delta = {"content": None, "reasoning_content": None, "tool_calls": ()} | choice["delta"]
    delta["tool_calls"] = [
        Record(index=call["index"], id=call.get("id"), function=Record(**{"name": ""} | call["function"]))
        for call in delta["tool_calls"]
    ]
    usage = event.get("usage") and Record(**event["usage"])
    return Record(choices=[Record(delta=Record(**delta), finish_reason=choice["finish_reason"])], usage=usage)
