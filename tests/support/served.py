"""`aia --serve` as a process, and a plain HTTP client for it."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from .command import AIA

TOKEN = "aia-test-token-0123456789abcdef"


class Served:
    """Starts the server on a free port. Use it in a `with`."""

    def __init__(self, *flags, env=None, token=TOKEN):
        self.token = token
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        variables = {**(env or os.environ), **({"AIA_SERVE__TOKEN": token} if token else {})}
        command = [AIA, *flags, "--serve", "0"]
        self.process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stderr=self._log)
        while not (found := re.search(r"http://127.0.0.1:(\d+)/v1", self.log)):
            assert self.process.poll() is None, self.log
            time.sleep(0.01)
        self.url, self.port = found[0], int(found[1])

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def open(self, body=None, path="/v1/chat/completions", **headers):
        """Sends a request, and returns its connection."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(
            "GET" if body is None else "POST", path, data, {"authorization": f"Bearer {self.token}", **given}
        )
        return connection

    def fetch(self, *request, **headers):
        """The response, with its body as `text`."""
        connection = self.open(*request, **headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._log.close()


def question(model="gpt-4o-mini", text="hello", **fields):
    return {"model": model, "messages": [{"role": "user", "content": text}], **fields}


def events(response):
    """The data of each event in a streamed response."""
    lines = [line.removeprefix("data: ") for line in response.text.split("\n") if line.startswith("data: {")]
    return list(map(json.loads, lines))


def streamed(response, field="content"):
    deltas = [choice["delta"] for event in events(response) for choice in event.get("choices", ())]
    return "".join(delta.get(field, "") for delta in deltas)


def complete(served, body):
    from openai.types.chat import ChatCompletion  # slow, and the benchmarks do without

    response = served.fetch(body)
    assert response.status == 200, response.text
    return ChatCompletion.model_validate_json(response.text)


def content(served, body):
    return complete(served, body).choices[0].message.content


def refusal(served, *request, **headers):
    response = served.fetch(*request, **headers)
    error = json.loads(response.text)["error"]
    assert error.keys() == {"message", "type", "param", "code"}
    return response.status, error["message"]
