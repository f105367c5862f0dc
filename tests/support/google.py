"""A stand-in for Google's own API, which Gemini CLI speaks. It is scripted like any `StandIn`."""

import json

from .agents import AgentsModel
from .standin import Received, _Handler
from .wire import event

_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


class GoogleModel(AgentsModel):
    def __init__(self, *replies, **options):
        super().__init__(*replies, **options)
        self._server.RequestHandlerClass = _GoogleHandler


class GoogleRequest(Received):
    protocol = "google"

    @property
    def model(self):
        return self.path.rpartition("/")[2].partition(":")[0]

    @property
    def system(self):
        return "".join(part["text"] for part in self.body.get("systemInstruction", {}).get("parts", ()))

    @property
    def turns(self):
        turns = []
        for content in self.body["contents"]:
            results = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
            turns += [("tool", "\n".join(map(str, each["response"].values()))) for each in results]
            if not results:
                text = "\n".join(part["text"] for part in content["parts"] if "text" in part)
                turns.append(("assistant" if content["role"] == "model" else "user", text))
        return turns

    @property
    def tools(self):
        groups = self.body.get("tools") or ()
        return [each["name"] for group in groups for each in group.get("functionDeclarations", ())]


class _GoogleHandler(_Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "generatecontent" not in self.path.lower():
            return self.send_other()
        request = GoogleRequest(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.standin.requests.append(request)
        try:
            return self.answer(request, self.standin._reply_to(request))
        except ConnectionError:
            request.abandoned = True
            raise

    def answer(self, request, reply):
        self.pause(reply.delay)
        if reply.status != 200:
            status = _STATUSES.get(reply.status, "INTERNAL")
            error = {"code": reply.status, "message": reply.error, "status": status}
            self.send_whole(reply.status, reply.headers, {"error": error})
        elif ":stream" in request.path:
            self.send_stream(reply, _events(reply))
        else:
            self.send_whole(200, reply.headers, _last(reply, [{"text": reply.text}]))


def _events(reply):
    for piece in reply.pieces(reply.text):
        yield event({"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}}]})
    if reply.end == "done":
        yield event(_last(reply, []))


def _last(reply, parts):
    for _, name, arguments in reply.calls("call"):
        call = {"name": name, "args": json.loads(arguments)}
        parts.append({"functionCall": call, "thoughtSignature": "signed"})
    prompt, completion, *_ = reply.tokens
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": prompt,
            "candidatesTokenCount": completion,
            "totalTokenCount": prompt + completion,
        },
    }
