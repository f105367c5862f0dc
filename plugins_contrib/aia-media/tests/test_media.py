import base64
import io
import json
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

pytest_plugins = ["aia.testing"]

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\0"
GPT = ("-m", "gpt-4o-mini")


class Handler(BaseHTTPRequestHandler):
    """OpenAI's two endpoints for media."""

    def do_POST(self):
        server = self.server
        server.headers = self.headers
        server.received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
        replies = {
            "/v1/audio/transcriptions": {"text": server.words},
            "/v1/images/generations": {"created": 1, "data": [{"b64_json": base64.b64encode(PNG).decode()}]},
        }
        body = json.dumps({"error": {"message": server.refusal}} if server.refusal else replies[self.path])
        self.send_response(400 if server.refusal else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def media(chat, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received = []
        server.words = "We ship on Friday."
        server.refusal = ""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("no_proxy", "")
        chat.plug_in(Path(__file__).parents[1] / "aia_media.py")
        yield server
        server.shutdown()


@pytest.fixture
def recording(media):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))
    Path("talks").mkdir()
    Path("talks/memo.WAV").write_bytes(sound.getvalue())
    return "talks/memo.WAV"


def test_a_recordings_words_take_its_place(chat, recording):
    chat.command(*GPT, "When is it?", recording)
    [message] = chat.requests[0].messages
    assert ("We ship on Friday." in message.text, message.attachments) == (True, ())


def test_a_recording_is_uploaded_once_for_a_whole_mode(chat, media, recording):
    chat.command(*GPT, "--mode", "verify", "When is it?", recording)
    [(_, body)] = media.received
    assert Path(recording).read_bytes() in body


@pytest.mark.parametrize("work", [("When is it?", "talks/memo.WAV"), ("--mode", "image", "A red door")])
def test_the_providers_headers_are_sent(chat, media, recording, monkeypatch, work):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: docs")
    chat.command(*GPT, *work)
    assert media.headers["X-Team"] == "docs"
    assert b"X-Team" not in media.received[0][1] and b"x-team" not in media.received[0][1]


def test_a_folder_of_recordings_is_a_batch(chat, recording):
    chat.model.default = lambda request: request.messages[-1].text
    assert "We ship on Friday." in chat.command(*GPT, "When is it?", "--each", "talks").stdout


def test_a_recording_goes_to_no_vendor_that_was_not_chosen(chat, media, recording):
    result = chat.command("-m", "ollama/small", "When is it?", recording)
    assert "--transcription-model" in result.stderr
    assert (media.received, chat.requests) == ([], [])


def test_another_vendor_transcribes_if_it_is_named(chat, media, recording):
    chat.command("-m", "ollama/small", "--transcription-model", "openai/ears", "When is it?", recording)
    assert b"ears" in media.received[0][1]


@pytest.mark.parametrize(
    ("trouble", "value", "cause"), [("refusal", "Too long.", "Too long."), ("words", " ", "No speech")]
)
def test_a_message_is_not_sent_without_its_recording(chat, media, recording, trouble, value, cause):
    setattr(media, trouble, value)
    assert cause in chat.command(*GPT, "When is it?", recording).stderr
    assert chat.requests == []


@pytest.mark.parametrize("words", [[*GPT, "--mode", "image"], ["-m", "image/openai/gpt-image-1"]])
def test_an_image_is_made_and_saved(chat, media, words):
    result = chat.command(*words, "--files-dir", "art", "A grey cat")
    [image] = Path("art").glob("*.png")
    assert (image.read_bytes(), f"Saved {image}" in result.stderr) == (PNG, True)
    assert json.loads(media.received[0][1])["prompt"] == "A grey cat"


def test_options_reach_the_image_model(chat, media):
    chat.command(*GPT, "--mode", "image", "--option", "size=1536x1024", "--option", "n=2", "A grey cat")
    body = json.loads(media.received[0][1])
    assert (body["size"], body["n"]) == ("1536x1024", 2)


def test_a_chat_goes_on_after_an_image(chat):
    chat.start("gpt-4o-mini")
    chat.type("/image A grey cat", "Name it.")
    assert not any(each.attachments for each in chat.requests[0].messages if each.role == "assistant")
    assert "A grey cat" in chat.requests[0].messages[0].text


def test_a_refused_image_is_not_answered_in_words(chat, media):
    media.refusal = "Not allowed."
    result = chat.command(*GPT, "--mode", "image", "A grey cat")
    assert (result.returncode, "Not allowed." in result.stderr, chat.requests) == (1, True, [])
