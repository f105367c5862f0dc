"""Vectors from a server that the user names."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

pytest.importorskip("numpy")


class Embeddings(BaseHTTPRequestHandler):
    """It knows that cats and kittens are alike."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.texts += texts
        vectors = [[3, 0] if "cat" in text or "kitten" in text else [0, 2] for text in texts]
        data = [{"index": number, "embedding": vector} for number, vector in enumerate(vectors)]
        del data[0]["index"]  # as Gemini does
        self.server.seen.append((self.path, self.headers))
        self.send_response(self.server.refusals.pop() if self.server.refusals else self.server.status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def embeddings(monkeypatch, write):
    write("notes/a.md", "The cat sleeps.")
    write("notes/b.md", "The dog barks.")
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.texts = []
        server.status = 200
        server.refusals = []
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "sk-Zq81mPx02LkdUe73hYt6Bv")
        monkeypatch.setenv("AIA_SEARCH__VECTORS", "true")
        monkeypatch.setenv("AIA_SEARCH__EMBEDDINGS", "openai/embed")
        yield server
        server.shutdown()


def test_a_passage_is_found_by_its_meaning(embeddings, found):
    assert [hit["path"] for hit in found("kitten")] == ["notes/a.md"]


def test_a_moved_file_keeps_its_vector(embeddings, found):
    found("kitten")
    os.rename("notes/a.md", "notes/c.md")
    embeddings.texts.clear()
    assert found("kitten")[0]["path"] == "notes/c.md"
    assert embeddings.texts == ["kitten"]


def test_with_vectors_off_nothing_is_sent(embeddings, found, monkeypatch):
    monkeypatch.setenv("AIA_SEARCH__VECTORS", "false")
    assert found("cat")
    assert not embeddings.texts


def test_the_users_key_is_not_in_what_is_embedded(embeddings, found, write):
    write("notes/c.md", f"My key is {os.environ['OPENAI_API_KEY']}")
    found("kitten")
    assert os.environ["OPENAI_API_KEY"] not in " ".join(embeddings.texts)


def test_a_refusal_is_an_error(embeddings, chat):
    embeddings.status = 401
    result = chat.command("--docs", "notes", "--search", "kitten")
    assert result.returncode == 1
    assert "openai/embed failed with HTTP 401" in result.stderr


def test_a_limit_is_waited_out_and_the_providers_query_and_headers_are_sent(embeddings, found, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", os.environ["OPENAI_BASE_URL"] + "?api-version=1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: docs")
    embeddings.refusals = [429, 503]
    assert found("kitten")[0]["path"] == "notes/a.md"
    assert {(path, headers["X-Team"]) for path, headers in embeddings.seen} == {
        ("/v1/embeddings?api-version=1", "docs")
    }


def test_the_one_passage_with_an_id_is_not_crowded_out_by_those_near_in_meaning(embeddings, found, write):
    for number in range(20):
        write(f"notes/{number}.md", f"The cat number {number}.")
    write("notes/id.md", "Chip ZX4012 is lost.")
    assert "notes/id.md" in [hit["path"] for hit in found("kitten ZX4012")[:5]]


def test_a_firms_name_is_found_though_other_files_match_the_other_words(embeddings, found, write):
    for number in range(8):
        write(f"notes/{number}.md", f"The total of cat invoice {number}: the invoice total.")
    for number in range(30):
        write(f"notes/other{number}.md", f"The dog number {number}.")
    write("notes/rechnung.md", "Hetzner GmbH. " + "Summe und Steuer. " * 20)
    assert "notes/rechnung.md" in [hit["path"] for hit in found("total of the hetzner cat invoice")[:5]]
