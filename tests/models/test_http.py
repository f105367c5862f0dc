"""Reading replies, against servers that send exactly the bytes given."""

import gzip
import json
import socket
import threading
import zlib
from contextlib import ExitStack, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from aia import Attachment
from support.network import Authority
from support.standin import Reply, StandIn
from support.wire import event

HI = event({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}).encode()
BODY = HI + b"data: [DONE]\n\n"
HANG_UP = None


def head(*lines, status="HTTP/1.1 200 OK"):
    return "\r\n".join([status, *lines, "", ""]).encode()


def sized(body=BODY, *lines, **options):
    return head(f"Content-Length: {len(body)}", *lines, **options) + body


def chunked(*pieces, after_size=b"", trailer=b""):
    chunks = (b"%x%s\r\n%s\r\n" % (len(piece), after_size, piece) for piece in pieces)
    return b"".join(chunks) + b"0\r\n" + trailer + b"\r\n"


class Scripted(StreamRequestHandler):
    """Each request takes the next answer: bytes to send, or a list of them that may end with HANG_UP."""

    def handle(self):
        while lines := list(iter(lambda: self.rfile.readline().strip(), b"")):
            size = next(int(line[15:]) for line in lines if line.lower().startswith(b"content-length:"))
            if size < self.server.largest:
                self.rfile.read(size)
            answer = self.server.answers.pop(0)
            for data in answer if isinstance(answer, list) else [answer]:
                if data is HANG_UP:
                    return
                with suppress(OSError):
                    self.wfile.write(data)
            if size >= self.server.largest:
                self.rfile.read(size)  # as nginx does, so that its refusal is not lost


class OnIPv6(ThreadingTCPServer):
    address_family = socket.AF_INET6


@pytest.fixture
def answering(talk):
    """`answering(ANSWER, ...)` opens a session, without retries, on a server that gives these answers."""

    def start(*answers, host="127.0.0.1", tls=None, largest=10**9, retries=0):
        kind = OnIPv6 if ":" in host else ThreadingTCPServer
        server = stack.enter_context(kind((host.strip("[]"), 0), Scripted))
        server.daemon_threads = True
        server.answers = list(answers)
        server.largest = largest
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        url = f"http{'s' if tls else ''}://{host}:{server.server_address[1]}/v1"
        return talk("lab/model", providers={"lab": {"url": url}}, retries=retries)

    with ExitStack() as stack:
        yield start


CHUNKED = "Transfer-Encoding: chunked"
ZIPPED = gzip.compress(BODY)
FORMS = {
    "sized": sized(),
    "chunked": head(CHUNKED) + chunked(BODY[:9], BODY[9:]),
    "extension and trailer": head(CHUNKED) + chunked(BODY, after_size=b";a=b", trailer=b"Took: 1\r\n"),
    "padded chunk size": head(CHUNKED) + chunked(BODY, after_size=b"  "),
    "chunked and sized": head(CHUNKED, "Content-Length: 5") + chunked(BODY),
    "until it closes": [head("Connection: close"), HI, HANG_UP],
    "HTTP 1.0": [head(status="HTTP/1.0 200 OK"), HI, HANG_UP],
    "no reason": sized(status="HTTP/1.1 200"),
    "bare line feeds": head(f"Content-Length: {len(BODY)}").replace(b"\r", b"") + BODY,
    "100 Continue": [head(status="HTTP/1.1 100 Continue"), sized()],
    "early hints": head("Link: </a>", status="HTTP/1.1 103 Early Hints") + sized(),
    "gzip": head(CHUNKED, "Content-Encoding: gzip") + chunked(*(bytes([byte]) for byte in ZIPPED)),
    "gzip in two members": sized(gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]), "Content-Encoding: gzip"),
    "deflate": sized(zlib.compress(BODY), "Content-Encoding: deflate"),
    "no blank line after the last event": sized(HI.rstrip()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_response_is_read_and_leaves_the_next_whole(answering, form):
    chat = answering(FORMS[form], FORMS[form])
    assert (chat.send(), chat.send(), chat.said) == ("Hi", "Hi", "")


def test_a_408_right_behind_a_reply_does_not_fail_the_next(answering):
    """The next request may leave before the server hangs up. It then gets the 408, and is sent again."""
    chat = answering([sized() + sized(b"", status="HTTP/1.1 408 Timeout"), HANG_UP], sized(), retries=1)
    assert (chat.send(), chat.send()) == ("Hi", "Hi")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ([head("Content-Length: 999"), HI, HANG_UP], "broke"),
        ([head(CHUNKED), chunked(HI)[:-5], HANG_UP], "broke"),
        ([head("Content-Type: text/event-stream"), HI[:30], HANG_UP], "ended its stream early"),
        ([HANG_UP], "broke"),
        ([b"SSH-2.0-OpenSSH\r\n", HANG_UP], "broke"),
        (sized(BODY, "Content-Encoding: gzip"), "compressed"),
        (sized(b"\x1b\x00", "Content-Encoding: br"), "compressed with br"),
        (sized(gzip.compress(b"No model"), "Content-Encoding: gzip", status="HTTP/1.1 404 No"), "No model"),
        (sized(gzip.compress(b"data:" + bytes(30_000_000)), "Content-Encoding: gzip"), "over 20 MB"),
    ],
    ids=[
        "short",
        "short chunks",
        "half an event",
        "nothing",
        "ssh",
        "bad gzip",
        "brotli",
        "gzip error",
        "huge",
    ],
)
def test_a_broken_response_is_named(answering, answer, said):
    chat = answering(answer)
    chat.send()
    assert said in chat.said


def test_a_connection_that_closes_as_it_is_reused_is_tried_again(answering):
    chat = answering(sized(), [HANG_UP], sized(), retries=1)
    assert (chat.send(), chat.send()) == ("Hi", "Hi") and "broke" in chat.said


def test_a_server_on_ipv6(answering):
    try:
        chat = answering(sized(), host="[::1]")
    except OSError:
        pytest.skip("this machine has no IPv6")
    assert chat.send() == "Hi"


def test_a_large_request_and_a_large_reply_over_tls(answering, tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    text = "word " * 600_000
    whole = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
    chat = answering([head(), whole, HANG_UP], tls=authority.tls)
    assert chat.send("Look", Attachment("a.png", "image/png", bytes(8_000_000))) == text


def test_a_refusal_that_comes_before_the_request_is_sent_is_shown(answering):
    chat = answering(sized(b"Too large", status="HTTP/1.1 413 No"), largest=1000)
    chat.send("Look", Attachment("a.png", "image/png", bytes(8_000_000)))
    assert "HTTP 413: Too large" in chat.said


def test_a_server_that_hangs_up_on_a_large_request_is_suspected_of_a_limit(answering):
    chat = answering([HANG_UP], largest=1000)
    chat.send("Look", Attachment("a.png", "image/png", bytes(8_000_000)))
    assert "broke" in chat.said and "11 MB" in chat.said


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_certificate_is_checked(talk, monkeypatch, tmp_path, variable):
    authority = Authority(tmp_path)
    with StandIn(tls=authority.tls) as secure:
        monkeypatch.setenv("OPENAI_BASE_URL", secure.url)
        chat = talk("gpt-4o-mini")
        chat.send()
        assert "SSL_CERT_FILE" in chat.said and "Retrying" not in chat.said and not secure.requests
        monkeypatch.setenv(variable, str(authority.file))
        assert talk("gpt-4o-mini").send() == "OK"


def test_a_certificate_for_another_name_is_refused(talk, monkeypatch, tmp_path):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    with StandIn(tls=authority.tls) as secure:
        monkeypatch.setenv("OPENAI_BASE_URL", secure.url.replace("127.0.0.1", "localhost"))
        chat = talk("gpt-4o-mini")
        chat.send()
    assert "mismatch" in chat.said and not secure.requests


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_within_the_server_is_followed(talk, server, status):
    server.script(Reply(status=status, headers={"Location": "/v2/chat/completions?to=a%20b"}))
    assert talk("gpt-4o-mini").send() == "OK"
    assert server.requests[1].path == "/v2/chat/completions?to=a%20b"
    assert server.requests[1].body == server.requests[0].body


def test_redirects_do_not_go_round_for_ever(talk, server):
    server.default = Reply(status=307, headers={"Location": "/v1/chat/completions"})
    chat = talk("gpt-4o-mini")
    chat.send()
    assert "HTTP 307" in chat.said


def test_a_redirect_does_not_take_the_key_elsewhere(talk, server):
    with StandIn() as elsewhere:
        server.script(Reply(status=307, headers={"Location": f"{elsewhere.url}/v1/messages"}))
        chat = talk("claude-haiku-4-5")
        chat.send()
    assert "HTTP 307" in chat.said and not elsewhere.connections
