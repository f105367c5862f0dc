"""An editor's side of the Agent Client Protocol, which holds each of the agent's messages to the schema."""

import json
import queue
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

_SCHEMA = Path(__file__).with_name("acp_schema.json")


@cache
def _definitions():
    return json.loads(_SCHEMA.read_text())["$defs"]


@cache
def _validator(method, is_reply):
    names = (name for name, each in _definitions().items() if each.get("x-method") == method)
    name = next(name for name in names if name.endswith("Response") == is_reply) if method else "Error"
    return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": _definitions()})


def check(message, asked=None):
    """Raises unless the message is valid. For a reply, `asked` is the method of its request."""
    assert message["jsonrpc"] == "2.0"
    if "error" in message:
        _validator(None, True).validate(message["error"])
    elif "result" in message:
        _validator(asked, True).validate(message["result"])
    else:
        _validator(message["method"], False).validate(message["params"])


class Failure(Exception):
    """The agent's error for one request."""

    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Editor:
    """`write` takes each line for the agent, and the agent's lines are to be put in `lines`."""

    def __init__(self, write):
        self.write = write
        self.lines = queue.Queue()
        self.session_id = None
        """That of the session that was opened last."""
        self.updates = []
        """Those since the last prompt or load began."""
        self.picks = []
        """The option to pick at each question to come. With none left, a question stays open."""
        self.questions = []
        self.buffers = {}
        """Unsaved text by its path. An exception stands for a file that the editor fails to read."""
        self.written = []
        self.saves = True
        """Whether a write reaches the disk, or only the buffer."""
        self._asked = {}
        self._replies = {}
        self._known = set()

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def begin(self, method, **params):
        number = len(self._asked) + 1
        self._asked[number] = method
        self._send(id=number, method=method, params=params)
        return number

    def result(self, number):
        self.until(lambda: number in self._replies)
        reply = self._replies.pop(number)
        if "error" in reply:
            raise Failure(reply["error"])
        return reply["result"]

    def request(self, method, **params):
        return self.result(self.begin(method, **params))

    def initialize(self, *, files=False):
        offer = {"fs": {"readTextFile": files, "writeTextFile": files}}
        return self.request("initialize", protocolVersion=1, clientCapabilities=offer)

    def new(self, folder=".", servers=()):
        result = self.request("session/new", cwd=str(Path(folder).absolute()), mcpServers=servers)
        self.session_id = result["sessionId"]
        return result

    def load(self, session_id, folder="."):
        self.updates.clear()
        self._known.add(session_id)
        self.session_id = session_id
        return self.request(
            "session/load", sessionId=session_id, cwd=str(Path(folder).absolute()), mcpServers=[]
        )

    def begin_prompt(self, *blocks):
        self.updates.clear()
        prompt = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
        return self.begin("session/prompt", sessionId=self.session_id, prompt=prompt)

    def prompt(self, *blocks):
        """The text of the agent's message."""
        assert self.result(self.begin_prompt(*blocks)) == {"stopReason": "end_turn"}
        return self.text("agent_message_chunk")

    def choose(self, option, value):
        return self.request(
            "session/set_config_option", sessionId=self.session_id, configId=option, value=value
        )

    def of_kind(self, kind):
        return [each for each in self.updates if each["sessionUpdate"] == kind]

    def text(self, kind):
        return "".join(each["content"].get("text", "") for each in self.of_kind(kind))

    @property
    def calls(self):
        """Each tool call as its updates have left it, with all the `statuses` that it has had."""
        calls = {
            each["toolCallId"]: {**each, "statuses": [each["status"]]} for each in self.of_kind("tool_call")
        }
        for update in self.of_kind("tool_call_update"):
            call = calls[update["toolCallId"]]
            call.update(update)
            call["statuses"] += [update["status"]] if "status" in update else []
        return list(calls.values())

    def until(self, condition):
        while not condition():
            line = self.lines.get(timeout=60)
            assert line, "The agent has ended."
            self._take(json.loads(line))

    def _take(self, message):
        check(message, self._asked.get(message.get("id")))
        method = message.get("method")
        params = message.get("params")
        if method is None:
            self._replies[message["id"]] = message
            self._known.add(message.get("result", {}).get("sessionId"))
        elif method == "session/update":
            assert params["sessionId"] in self._known
            self.updates.append(params["update"])
        elif method == "session/request_permission":
            self.questions.append(params)
            if self.picks:
                self._send(
                    id=message["id"],
                    result={"outcome": {"outcome": "selected", "optionId": self.picks.pop(0)}},
                )
        elif method == "fs/read_text_file":
            self._send(id=message["id"], **self._read(Path(params["path"])))
        elif method == "fs/write_text_file":
            self.written.append(params["path"])
            self._write(Path(params["path"]), params["content"])
            self._send(id=message["id"], result={})

    def _write(self, path, text):
        self.buffers[path] = text
        if self.saves:
            path.write_text(self.buffers.pop(path))

    def _read(self, path):
        text = self.buffers.get(path, path.read_text("utf-8-sig", "replace") if path.exists() else None)
        if isinstance(text, str):
            return {"result": {"content": text}}
        return {"error": {"code": -32603 if text else -32002, "message": str(text or "Not found")}}

    def _send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}))
