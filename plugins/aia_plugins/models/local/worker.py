"""Runs one model in a process of its own: `python -m PACKAGE.worker FOLDER_OR_HUB_ID [--quantize]`.

Loading holds the interpreter's lock for seconds, and neither it nor a download can be cancelled, so both
happen here, where Ctrl+C can end them. Each line in is a JSON object: {id, body} asks, and {id} cancels.
Lines out are {size, done} while downloading, {doing} and {warning} while loading, {ready}, then {id, chunk},
and {id} at the end of an answer. {error} takes the place of the next of those.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

MODEL_FILES = ["*.json", "*.safetensors", "*.jinja", "*.model", "merges.txt"]
SAMPLING = ("temperature", "top_p", "top_k", "min_p", "max_tokens", "frequency_penalty", "presence_penalty")


class Worker:
    def __init__(self) -> None:
        # A library's stray print must not land among the replies.
        self.replies = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        self.lock = threading.Lock()
        self.wanted: set[int] = set()
        self.runner: Any = None

    def send(self, **reply: Any) -> None:
        with self.lock:
            print(json.dumps(reply), file=self.replies, flush=True)

    def load(self, source: str, quantize: bool) -> None:
        try:
            folder = Path(source) if os.path.isabs(source) else self.download(source)
            self.send(doing="loading")
            self.runner = self.open(folder, quantize)
            templates = [*folder.glob("chat_template.*"), *folder.glob("tokenizer_config.json")]
            self.send(ready=True, takes_tools=any(b"tools" in file.read_bytes() for file in templates))
        except BaseException as error:  # a Rust panic is no Exception
            self.send(error=first_line(error))

    def open(self, folder: Path, quantize: bool) -> Any:
        from . import weights

        if not quantize or weights.is_quantized(folder):
            return weights.as_published(folder)
        try:
            return weights.in_8_bits(folder, lambda: self.send(doing="making an 8-bit copy, this once"))
        except BaseException as error:
            reason = first_line(error)
        runner = weights.as_published(folder)  # if this fails too, the copy was not the trouble
        self.send(warning=f"runs unquantized, which is slower, since its 8-bit copy failed: {reason}")
        return runner

    def download(self, name: str) -> Path:
        from huggingface_hub import snapshot_download
        from huggingface_hub.errors import DryRunError, LocalEntryNotFoundError
        from huggingface_hub.utils.tqdm import tqdm

        wanted: Any = {"allow_patterns": MODEL_FILES, "ignore_patterns": ["*/*"]}
        try:
            return Path(snapshot_download(name, local_files_only=True, **wanted))
        except LocalEntryNotFoundError:
            pass
        try:
            files = snapshot_download(name, dry_run=True, **wanted)
        except DryRunError as error:
            raise OSError(f"Hugging Face does not serve it: {first_line(error.__cause__ or error)}") from None
        if not any(file.filename.endswith(".safetensors") for file in files):
            raise OSError("It has no weights in safetensors form.")
        size = sum(file.file_size for file in files if file.will_download)
        send = self.send
        send(size=size, done=0)

        class Progress(tqdm):
            done, told = 0, 0.0

            def __init__(self, *args: Any, **options: Any) -> None:
                self.counts_bytes = options.get("unit") == "B"
                super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                self.done += int(n or 0)
                if self.counts_bytes and time.monotonic() - self.told > 0.1:
                    self.told = time.monotonic()
                    send(size=size, done=self.done)

        return Path(snapshot_download(name, tqdm_class=Progress, **wanted))

    def answer(self, id: int, body: dict[str, Any]) -> None:
        try:
            for chunk in self.runner.send_chat_completion_request(engine_request(body)):
                if id not in self.wanted:
                    return
                self.send(id=id, chunk=plain(chunk))
            self.send(id=id)
        except BaseException as error:
            self.send(id=id, error=first_line(error))

    def serve(self, source: str, quantize: bool) -> None:
        threading.Thread(target=self.load, args=(source, quantize), daemon=True).start()
        for line in sys.stdin:
            order = json.loads(line)
            if "body" in order:
                self.wanted.add(order["id"])
                threading.Thread(target=self.answer, args=(order["id"], order["body"]), daemon=True).start()
            else:
                self.wanted.discard(order["id"])
        os._exit(0)  # AIA has gone, however it ended


def engine_request(body: dict[str, Any]) -> Any:
    import mistralrs

    options = {name: body[name] for name in SAMPLING if name in body}
    if "tools" in body:
        options["tool_schemas"] = [json.dumps(tool) for tool in body["tools"]]
        options["tool_choice"] = mistralrs.ToolChoice.Auto
    if "response_format" in body:
        options["grammar"] = json.dumps(body["response_format"]["json_schema"]["schema"])
        options["grammar_type"] = "json_schema"
    return mistralrs.ChatCompletionRequest(model="default", messages=body["messages"], stream=True, **options)


def plain(chunk: Any) -> dict[str, Any]:
    choice, usage = chunk.choices[0], chunk.usage
    calls = [
        {
            "index": c.index,
            "id": c.id,
            "function": {"name": c.function.name, "arguments": c.function.arguments},
        }
        for c in choice.delta.tool_calls or ()
    ]
    delta = {
        "content": choice.delta.content,
        "reasoning": choice.delta.reasoning_content,
        "tool_calls": calls,
    }
    return {
        "choices": [{"delta": delta, "finish_reason": choice.finish_reason}],
        "usage": usage
        and {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens},
    }


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


if __name__ == "__main__":
    Worker().serve(sys.argv[1], "--quantize" in sys.argv[2:])
