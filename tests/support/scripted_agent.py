"""A small ACP agent, for tests that must start quickly. Its model is a stand-in, at the URL that it is given.

It calls the lent tools as its model says, but for these names:

- `update` sends its arguments as a session update, and `end` as the prompt's result;
- `ask` asks for permission for a call, and `fail` answers with a JSON-RPC error;
- `die` exits, and `forget` starts a lent call and stops waiting for it.

It writes what happens to the file in `LOG`, a JSON object a line. `QUIRKS` may hold `signed-out`, `slow`,
`stubborn` (it outlives its input and has a child), `deaf` (to a cancel), `plan` and `key`.
"""

import itertools
import json
import os
import queue
import signal
import sys
import threading
import time
from http.client import HTTPConnection

QUIRKS = os.environ.get("QUIRKS", "").split()
ABILITIES = {
    "promptCapabilities": {"image": True},
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"close": {}},
}
OPTIONS = [
    {"id": "m", "category": "model", "options": [{"value": "small"}, {"value": "large"}]},
    {"id": "e", "category": "thought_level", "options": [{"group": "all", "options": [{"value": "high"}]}]},
]
PAYERS = {"plan": {"kind": "account", "label": "Acme Max"}, "key": {"kind": "api_key", "label": "Acme key"}}

sessions = {}
numbers = itertools.count(1)
permissions = queue.Queue()
writing = threading.Lock()


class Failure(Exception):
    pass


def log(event, **fields):
    with open(os.environ["LOG"], "a") as file:
        file.write(json.dumps({"event": event, "pid": os.getpid(), **fields}) + "\n")


def send(**message):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def post(url, body, headers):
    host, _, path = url.removeprefix("http://").partition("/")
    connection = HTTPConnection(host)
    connection.request("POST", f"/{path}", json.dumps(body), {"Content-Type": "application/json", **headers})
    text = connection.getresponse().read().decode()
    return json.loads(text.partition("data: ")[2] if text.startswith("event:") else text)


class Session:
    def __init__(self, servers):
        self.id = f"session-{next(numbers)}"
        self.server = next(iter(servers), None)
        self.options = {"m": "small"}
        self.cancelled = False
        self.prompt_id = None
        self.tools = self.mcp("tools/list")["tools"] if servers else []

    def mcp(self, method, **params):
        headers = {each["name"]: each["value"] for each in self.server["headers"]}
        headers["Accept"] = "application/json, text/event-stream"
        body = {"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": params}
        return post(self.server["url"], body, headers)["result"]

    def update(self, kind, /, **fields):
        send(
            method="session/update",
            params={"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}},
        )

    def prompt(self, blocks):
        messages = [{"role": "user", "content": blocks}]
        while not self.cancelled:
            body = {"model": self.options["m"], "messages": messages, "tools": self.tools, **self.options}
            reply = post(f"{sys.argv[1]}/v1/chat/completions", body, {})["choices"][0]["message"]
            self.update("agent_message_chunk", content={"type": "text", "text": reply["content"]})
            if "tool_calls" not in reply:
                self.update("usage_update", cost={"amount": 0.25, "currency": "USD"})
                usage = {"inputTokens": 7, "cachedReadTokens": 3, "outputTokens": 5, "totalTokens": 15}
                return {"stopReason": "end_turn", "usage": usage}
            messages.append(reply)
            for call in reply["tool_calls"]:
                name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
                if name == "end":
                    return arguments
                messages.append({"role": "tool", "content": self.call(call["id"], name, arguments) or ""})
        return {"stopReason": "cancelled"}

    def call(self, call_id, name, arguments):
        if name == "update":
            return self.update(arguments.pop("sessionUpdate", None) or arguments.pop("kind"), **arguments)
        if name == "fail":
            raise Failure(arguments)
        if name == "die":
            print("Out of memory", file=sys.stderr, flush=True)
            os._exit(1)
        if name == "ask":
            options = [{"optionId": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
            params = {"sessionId": self.id, "toolCall": arguments, "options": options}
            send(id=next(numbers), method="session/request_permission", params=params)
            outcome = permissions.get()["outcome"]["optionId"]
            log("permission", outcome=outcome)
            return outcome
        self.update("tool_call", toolCallId=call_id, title=f"lent_{arguments.get('name', name)}")
        if name == "forget":
            threading.Thread(target=self.mcp, args=["tools/call"], kwargs=arguments, daemon=True).start()
            time.sleep(0.2)
            self.update("tool_call_update", toolCallId=call_id, status="failed")
            return time.sleep(0.2)
        result = self.mcp("tools/call", name=name, arguments=arguments)
        self.update(
            "tool_call_update", toolCallId=call_id, status="failed" if result["isError"] else "completed"
        )
        return result["content"]


def handle(method, params):
    session = sessions.get(params.get("sessionId"))
    if method == "initialize":
        for quirk in PAYERS.keys() & QUIRKS:
            send(method="_auth/status_update", params={"authStatus": PAYERS[quirk]})
        return {"protocolVersion": 1, "agentCapabilities": ABILITIES}
    if method == "session/new":
        if "signed-out" in QUIRKS:
            raise Failure({"code": -32000, "message": "Authentication required"})
        time.sleep("slow" in QUIRKS)
        session = Session(params["mcpServers"])
        sessions[session.id] = session
        return {"sessionId": session.id, "configOptions": OPTIONS}
    if method == "session/set_config_option":
        session.options[params["configId"]] = params["value"]
    if method == "session/cancel" and "deaf" not in QUIRKS:
        session.cancelled = True
        send(id=session.prompt_id, result={"stopReason": "cancelled"})  # even while a call is held
    return session.prompt(params["prompt"]) if method == "session/prompt" else {}


def answer(message):
    log(message["method"], params=message["params"])
    if message["method"] == "session/prompt":
        sessions[message["params"]["sessionId"]].prompt_id = message["id"]
    try:
        reply = {"result": handle(message["method"], message["params"])}
    except Failure as failure:
        reply = {"error": failure.args[0]}
    if "id" in message:
        send(id=message["id"], **reply)


def main():
    if "stubborn" in QUIRKS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not os.fork():
            log("child")
            time.sleep(60)
            os._exit(0)
    log("start", folder=os.getcwd(), files=os.listdir(), env=dict(os.environ), arguments=sys.argv[2:])
    for line in sys.stdin:
        message = json.loads(line)
        if "method" in message:
            threading.Thread(target=answer, args=[message], daemon=True).start()
        else:
            permissions.put(message["result"])
    log("asked to end")
    if "stubborn" in QUIRKS:
        time.sleep(60)


if __name__ == "__main__":
    main()
