"""Searching 6,000 files, each a function of Python's standard library, in CPU time of the whole process.

The peers get their vectors from a server here, whose time does not count. AIA makes its own.
"""

import json
import os
import re
import shutil
import sysconfig
import threading
import zlib
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

import numpy as np

from . import GPT, Bench, Cost, Program, Skip
from .harness.peers import PEERS

FILES = 6000
QUERY = "read the lines of a compressed file"
KEPT = PEERS.parent / "search"  # the files and their real vectors, which take a minute to make
WORD_VECTORS = np.random.default_rng(0).normal(size=(4096, 384))


class Embeddings(BaseHTTPRequestHandler):
    """Vectors of MiniLM's size, each the sum of a random one for each word."""

    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": number, "embedding": vector(text)} for number, text in enumerate(texts)]
        body = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass


def vector(text: str) -> list[float]:
    words = [zlib.crc32(word) % 4096 for word in re.findall(rb"[a-z]+|$", text.lower().encode())]
    total = WORD_VECTORS[words].sum(axis=0)
    return list((total / np.linalg.norm(total)).round(8))


def serve_embeddings(bench: Bench) -> str:
    server = bench.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Embeddings))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    bench.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}/v1"


@cache
def functions() -> list[str]:
    library = Path(sysconfig.get_path("stdlib"))
    modules = sorted([*library.glob("*.py"), *library.glob("[a-s]*/*.py")])
    definition = re.compile(r"(?m)^( *)def .*\n(?:\1 .*\n|\n)+")
    texts = (each[0] for path in modules for each in definition.finditer(path.read_text("latin-1")))
    return list(islice((text for text in texts if 120 < len(text) < 1000), FILES))


def write_files(folder: Path, count: int) -> Path:
    for number in range(count):
        path = folder / str(number // 1000) / f"{number}.py"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{functions()[number % len(functions())]}# {number}\n", encoding="utf-8")
    return folder


def search(aia: Program, folder: Path) -> Cost:
    return aia.run("--docs", folder, "--search", QUERY, expect=".py:1-", timeout=600)


def first_search(aia: Program, folder: Path) -> Cost:
    shutil.rmtree(aia.home / ".cache/aia/search", ignore_errors=True)
    return search(aia, folder)


def bench_keywords(bench: Bench) -> None:
    files = write_files(KEPT / "files", FILES)
    aia = bench.aia(AIA_SEARCH__VECTORS="false")
    llm = bench.llm()
    llm.env["OPENAI_BASE_URL"] = serve_embeddings(bench)

    def embed_all() -> Cost:
        (llm.home / "llm/embeddings.db").unlink(missing_ok=True)
        return llm.run("embed-multi", "docs", "-m", "3-small", "--store", "--files", files, "**/*.py")

    aia.run("--version")
    llm.run("--version")
    ours, theirs = bench.medians(partial(first_search, aia, files), embed_all, rounds=1, warm_up=False)
    bench.ratio("Keyword index of 6,000 files, CPU", ours.cpu, theirs.cpu, of="llm embed-multi", goal=0.5)
    ours, theirs = bench.medians(
        partial(search, aia, files), partial(llm.run, "similar", "docs", "-c", QUERY, expect=".py"), rounds=5
    )
    bench.ratio("Keyword query on 6,000 files, CPU", ours.cpu, theirs.cpu, of="llm similar", goal=0.4)


def bench_vectors(bench: Bench) -> None:
    files = write_files(KEPT / "files", FILES)
    server = bench.serve("Hello")
    hub = {name: value for name, value in os.environ.items() if re.match("HF_|SSL_|REQUESTS_CA", name)}
    aia = bench.aia(server, XDG_CACHE_HOME=str(KEPT / "cache"), **hub)
    search(aia, files)
    if not list((KEPT / "cache").rglob("*.onnx")):
        raise Skip("could not download the embedding model")
    aichat = bench.aichat(server)
    config = json.loads((aichat.home / "config.yaml").read_text())
    model = {"name": "small", "type": "embedding", "max_batch_size": 500}
    config["clients"].append(
        {"type": "openai-compatible", "name": "here", "api_base": serve_embeddings(bench), "models": [model]}
    )
    config |= {"rag_embedding_model": "here:small", "rag_chunk_size": 1500, "rag_chunk_overlap": 0}
    aichat.write("config.yaml", json.dumps(config))
    with aichat.terminal("--rag", "docs") as terminal:
        terminal.expect("Add documents")
        terminal.enter(str(files))
        terminal.expect("Saved RAG", timeout=600)
    (ours,) = bench.medians(partial(aia.run, "-m", GPT, "--docs", files, QUERY, expect="Hello"), rounds=5)
    theirs = aichat.run("--rag", "docs", QUERY, expect="Hello")
    bench.ratio("Answer from 6,000 files with vectors, CPU", ours.cpu, theirs.cpu, of="aichat", goal=0.06)


def bench_ten_times_the_files(bench: Bench) -> None:
    aia = bench.aia(AIA_SEARCH__VECTORS="false")
    folders = [write_files(KEPT / "more files", 10 * FILES), write_files(KEPT / "files", FILES)]
    aia.run("--version")
    searches = [partial(search, aia, folder) for folder in folders]

    def index_anew(folder: Path) -> Cost:
        aia.run("--forget-index", folder)
        return search(aia, folder)

    for first in searches:  # which brings the files into the system's cache
        first()
    indexing = bench.medians(*(partial(index_anew, folder) for folder in folders), rounds=3, warm_up=False)
    querying = bench.medians(*searches, rounds=3, warm_up=False)
    for work, (large, small) in [("Keyword index", indexing), ("Keyword query", querying)]:
        bench.ratio(f"{work}, 60,000 files, CPU", large.cpu, small.cpu, of="6,000", goal=10)
        bench.ratio(
            f"{work}, 60,000 files, memory", large.memory, small.memory, of="6,000", goal=10, unit="MB"
        )
