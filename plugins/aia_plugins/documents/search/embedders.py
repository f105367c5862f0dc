"""Vectors for passages and queries, from the embedded model or from a server that the user names."""

from __future__ import annotations

import asyncio
import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from aia import (
    AiaError,
    Endpoint,
    Model,
    ModelServer,
    ProviderError,
    Session,
    cache_dir,
    describe,
    shorten,
    with_retries,
    write_whole,
)

from .words import is_latin

Vectors = NDArray[np.float32]

_MODEL = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 512
_PATIENCE_SECONDS = 120


class Embedder(Protocol):
    name: str

    def understands(self, query: str) -> bool: ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text. It blocks."""


class EmbeddedModel:
    """MiniLM, on this machine's processor."""

    name = _MODEL

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runtime: Any = None
        self.failure = ""
        """Why it could not be loaded. It is tried once."""

    def load(self) -> None:
        """Downloads the model if this is its first use."""
        with self._lock:
            if self._runtime or self.failure:
                return
            try:
                self._start(_downloaded("tokenizer.json"), _downloaded("onnx/model_quantized.onnx"))
            except Exception as error:
                self.failure = shorten(describe(error), 300)

    def understands(self, query: str) -> bool:
        return is_latin(query)

    def embed(self, texts: Sequence[str]) -> Vectors:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return _normalized(list(pool.map(self._embed_one, texts)))

    def _start(self, tokenizer: Path, weights: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports to its makers, from the import on
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._runtime = _runtime(_optimized(weights))

    def _embed_one(self, text: str) -> Any:
        """One text at a time: in a quantized model, a vector depends on the others of its batch."""
        tokens = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": 0 * tokens}
        return self._runtime.run(None, feed)[0][0].mean(axis=0)


class Server:
    """A model behind an OpenAI-style `/embeddings`. The search's thread has the event loop ask it."""

    def __init__(self, session: Session, model: Model, endpoint: Endpoint) -> None:
        self.name = f"{model.id} at {urlsplit(endpoint.url).hostname}"
        self._session = session
        self._model = model
        self._server = ModelServer(session, model, endpoint)
        self._loop = asyncio.get_running_loop()

    def understands(self, query: str) -> bool:
        return True

    def embed(self, texts: Sequence[str]) -> Vectors:
        reply = asyncio.run_coroutine_threadsafe(self._ask(texts), self._loop).result()
        try:
            rows = {row.get("index", 0): row["embedding"] for row in reply["data"]}  # Gemini leaves out a 0
            return _normalized([rows[number] for number in range(len(texts))])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise AiaError(f"{self.name} sent no embeddings: {shorten(json.dumps(reply))}") from None

    async def _ask(self, texts: Sequence[str]) -> Any:
        async def once() -> Any:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    return await self._server.post(
                        "/embeddings", {"model": self._model.id, "input": list(texts)}
                    )
            except TimeoutError:
                raise ProviderError(f"{self.name} sent nothing for {_PATIENCE_SECONDS} s.") from None

        return await with_retries(self._session, self._model, once)


def _normalized(rows: list[Any]) -> Vectors:
    vectors = np.array(rows, np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return vectors


def _runtime(weights: Path, optimize_into: str = "") -> Any:
    import onnxruntime

    levels = onnxruntime.GraphOptimizationLevel
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_prepacking", "1")  # it would slow every start
    # The level above this one would tie the file to one kind of processor.
    options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if optimize_into else levels.ORT_DISABLE_ALL
    options.optimized_model_filepath = optimize_into
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _optimized(weights: Path) -> Path:
    """The model as this version of the runtime optimizes it. It is kept, since it loads in half the time."""
    import onnxruntime

    path = weights.with_name(f"optimized-{onnxruntime.__version__}.onnx")
    if not path.exists():
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(dir=path.parent) as folder:
            draft = os.path.join(folder, path.name)
            _runtime(weights, optimize_into=draft)
            write_whole(path, Path(draft).read_bytes())
    return path


def _downloaded(name: str) -> Path:
    """A copy of the model's file in AIA's cache. To ask the hub's own cache would slow every search."""
    path = cache_dir() / "embedding" / _MODEL / name
    if not path.exists():
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        with disable_progress_bars():
            data = Path(hf_hub_download(_MODEL, name)).read_bytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data)
    return path
