"""A light MCP server on stdio, with the handshake of 2025 and every bad habit that a test may ask for.

`definition("name", tools=["a"], delay=1)` is its entry for `mcp_servers`. Each tool answers with
`SERVER.TOOL ARGUMENTS`, except those that `call` knows by name. Options:

    tools, prompts, resources   what it lists; a tool is a name or a whole definition
    instructions                what it says of itself
    page                        items in each page of a list
    delay                       seconds before its first answer
    gate                        a file that must exist before its first answer
    probe                       at `server/discover`: "refuse", "ignore" or "exit"
    junk                        it prints other things between its messages
    stubborn                    it ignores SIGTERM and the end of its input
    child                       it starts a process that would outlive it
    log                         a file that gets its process ids, and each message received
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
ENTRY_KEYS = ("timeout", "prefix", "only", "except", "requires_approval", "group", "env", "cwd")


def definition(name, **options):
    entry = {key: options.pop(key) for key in ENTRY_KEYS if key in options}
    arguments = ["-S", __file__, json.dumps({"name": name, **options})]
    return {"name": name, "command": sys.executable, "args": arguments, **entry}


def reading(name, **more):
    """A tool that needs no approval."""
    return {"name": name, "annotations": {"readOnlyHint": True}, **more}


class Server:
    def __init__(self, options):
        self.options = options
        self.tools = options.get("tools", [reading("echo")])
        self.responses = queue.Queue()
        self.writing = threading.Lock()

    def log(self, entry):
        if "log" in self.options:
            with open(self.options["log"], "a") as file:
                print(json.dumps(entry), file=file)

    def send(self, **message):
        junk = 'Listening...\n{"level": "info"}\n\x1b[2J{"jsonrpc": \n' if self.options.get("junk") else ""
        with self.writing:
            print(junk + json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    def page(self, field, items, params):
        start, size = len(params["cursor"]) + 1 if "cursor" in params else 0, self.options.get("page", 10**6)
        more = {"nextCursor": "x" * start} if (start + 1) * size < len(items) else {}  # the first is empty
        return {field: items[start * size : (start + 1) * size], **more}

    def call(self, name, arguments):
        match name:
            case "sleep":
                time.sleep(arguments["seconds"])
            case "die":
                print("Error: out of cheese", file=sys.stderr, flush=True)
                os._exit(3)
            case "raw":
                return arguments
            case "big":
                return {"content": [{"type": "text", "text": "x" * arguments["size"]}]}
            case "grow":
                self.tools.append(reading("grown"))
                self.send(method="notifications/tools/list_changed")
            case "ask":
                self.send(id="question", method="elicitation/create", params=arguments)
                arguments = self.responses.get()
            case "surroundings":
                arguments = {"cwd": os.getcwd(), **os.environ}
        text = f"{self.options['name']}.{name} {json.dumps(arguments)}"
        return {"content": [{"type": "text", "text": text}]}

    def result(self, method, params):
        resources = self.options.get("resources", {})
        match method:
            case "initialize":
                return {
                    "protocolVersion": "2025-06-18",
                    "capabilities": {"tools": {"listChanged": True}, "prompts": {}, "resources": {}},
                    "serverInfo": {"name": "light", "version": "1"},
                    "instructions": self.options.get("instructions", ""),
                }
            case "tools/list":
                tools = [{"name": tool} if isinstance(tool, str) else tool for tool in self.tools]
                return self.page("tools", [{"inputSchema": {"type": "object"}, **t} for t in tools], params)
            case "tools/call":
                return self.call(params["name"], params.get("arguments", {}))
            case "prompts/list":
                return self.page("prompts", self.options.get("prompts", []), params)
            case "prompts/get":
                arguments = json.dumps(params["arguments"], sort_keys=True)
                text = f"{self.options['name']}.{params['name']} {arguments}"
                return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
            case "resources/list":
                return self.page(
                    "resources", [{"uri": u, "name": u.split("/")[-1]} for u in resources], params
                )
            case "resources/read" if params["uri"] in resources:
                return {"contents": [{"uri": params["uri"], **resources[params["uri"]]}]}

    def answer(self, request):
        result = self.result(request["method"], request.get("params") or {})
        if result is None:
            self.send(id=request["id"], error={"code": -32601, "message": "Not found"})
        else:
            self.send(id=request["id"], result=result)

    def serve(self):
        options = self.options
        self.log({"pid": os.getpid()})
        if options.get("stubborn"):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if options.get("child"):
            self.log({"pid": subprocess.Popen(["sleep", "300"]).pid})
        for line in sys.stdin:
            time.sleep(options.pop("delay", 0))
            while "gate" in options and not os.path.exists(options["gate"]):
                time.sleep(0.01)
            self.log(request := json.loads(line))
            habit = options.get("probe") if request.get("method") == "server/discover" else None
            if habit == "exit":
                sys.exit("Error: expected initialize")
            if "method" not in request:
                self.responses.put(request.get("result") or request["error"])
            elif "id" in request and habit != "ignore":
                threading.Thread(target=self.answer, args=[request], daemon=True).start()
        time.sleep(300 if options.get("stubborn") else 0)


if __name__ == "__main__":
    Server(json.loads(sys.argv[1])).serve()
