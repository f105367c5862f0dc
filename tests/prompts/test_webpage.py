import gzip
import itertools
import time

import pytest

from support import documents

HTML = {"Content-Type": "text/html"}
PAGE = b"""<!doctype html><html><head><title>Guide</title><style>p { color: red }</style></head><body>
<nav>Menu</nav><h2>Set up</h2><p>Call <code>my_func</code>, see <a href="more">more</a> &amp; $(touch ran).
<script>track()</script><img alt="logo" src="data:image/png;base64,AAAA"><pre>a\n  b</pre></body></html>"""


def test_a_page_arrives_as_markdown_after_its_redirects(aia, server, site):
    site.pages["/old"] = (301, {"Location": "/docs/new"}, b"")
    site.pages["/docs/new"] = (200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(PAGE))
    result = aia("--script", "-", input=f"/web {site.url}/old")
    note, _, text = server.requests[0].prompt.partition("\n\n")
    assert f"/web {site.url}/old" in note
    assert text.startswith(
        f"# Guide\n\n## Set up\n\nCall `my_func`, see [more]({site.url}/docs/more) & $(touch ran)."
    )
    assert text.endswith("```\na\n  b\n```")
    assert not [word for word in ("Menu", "track", "red", "AAAA") if word in text]
    assert "## Set up" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/html", '<meta charset="Shift_JIS"><p>日本語'.encode("shift_jis"), "日本語"),
        (
            "text/html",
            b"<ol start=3><li>a<ul><li>b</ul><li>c</ol><table><tr><th>h<th>i<tr><td>1<td>2</table>",
            "3. a\n   - b\n4. c\n\n| h | i |\n| --- | --- |\n| 1 | 2 |",
        ),
        ("text/plain; charset=ISO-8859-1", "café “x”".encode("cp1252"), "café “x”"),
        ("text/plain; charset=ISO-8859-1", "café".encode("utf-16"), "café"),
        ("application/json", '{"html": "<b>é</b>"}'.encode(), '{"html": "<b>é</b>"}'),
    ],
)
def test_character_sets_and_other_text(render, site, content_type, body, text):
    site.pages["/"] = (200, {"Content-Type": content_type}, body)
    assert render(f"<%= webpage '{site.url.removeprefix('http://')}' %>") == text


def dripping():
    for _ in range(200):
        yield b"x"
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("page", "error"),
    [
        ((404, HTML, b"gone"), "answered 404 Not Found"),
        ((302, {"Location": "/"}, b""), "redirects more than 10 times"),
        ((302, {"Location": "ftp://localhost/notes"}, b""), "Cannot fetch"),
        ((200, {"Content-Type": "application/pdf"}, b"%PDF-"), "it is a broken PDF"),
        ((200, {}, b"\0\1\2"), "is binary"),
        ((200, HTML, b"caf\xe9"), "is not utf-8 text"),
        ((200, HTML, b"<script>app()</script>"), "has no text"),
        ((200, {**HTML, "Content-Length": "99"}, b"cut"), "Cannot fetch"),
        ((200, HTML, itertools.repeat(b"x" * 65536)), "limits.input_mb"),
        ((200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(b"x" * (2 << 20))), "limits.input_mb"),
    ],
)
def test_a_failure_is_named_and_nothing_is_sent(chat, site, page, error):
    chat.start(input_mb=1)
    site.pages["/"] = page
    shown = chat.type(f"/website {site.url}/")
    assert error in shown
    assert site.url in shown
    assert not chat.requests


def test_a_stall_ends_even_if_bytes_trickle_in(chat, site):
    chat.start(page_seconds=0.3)
    site.pages["/"] = (200, HTML, dripping())
    assert "timed out after 0.3 s" in chat.type(f"/webpage {site.url}/")
    assert not chat.requests


@pytest.mark.parametrize("address", ["file:///notes.txt", "http://", "two words", "http://localhost:99999"])
def test_only_web_addresses_are_taken(chat, address):
    assert "is not an http or https address" in chat.type(f"/webpage {address}")


def test_pure_md_gets_public_addresses_only_and_its_key_goes_nowhere_else(chat, sent, site, monkeypatch):
    monkeypatch.setenv("PUREMD_API_KEY", "pure-key-123456")
    monkeypatch.setenv("PUREMD_API_BASE", site.url)
    site.pages["/https://example.com/a"] = (200, {"Content-Type": "text/markdown"}, b"# From pure.md")
    site.pages["/own"] = (200, {"Content-Type": "text/plain"}, b"Own")
    chat.type("/webpage example.com/a", f"/webpage {site.url}/own")
    assert [text.partition("\n\n")[2] for text in sent()] == ["# From pure.md", "Own"]
    assert [headers["x-puremd-api-token"] for _, headers in site.requests] == ["pure-key-123456", None]


def test_a_public_page_cannot_redirect_to_a_private_address(chat, site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)  # So the loopback server stands in for the public one.
    site.pages["http://example.com/a"] = (302, {"Location": f"{site.url}/admin"}, b"")
    assert "redirects to a private address" in chat.type("/webpage http://example.com/a")
    assert len(site.requests) == 1


def test_a_url_goes_with_a_message_as_a_file_does(chat, site):
    site.pages["/"] = (200, HTML, b"<h1>Guide</h1>")
    chat.command("sum it up", f"{site.url}/")
    assert chat.requests[0].messages[-1].text == f"sum it up\n\nURL: {site.url}/\n# Guide"


def test_a_url_inside_a_message_is_not_fetched(chat, site):
    chat.command(f"{site.url}/ is down")
    assert chat.requests[0].messages[-1].text == f"{site.url}/ is down"


def test_a_document_at_a_url_is_known_by_its_media_type(chat, site):
    word = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    site.pages["/download"] = (200, {"Content-Type": word}, documents.word())
    chat.command("sum it up", f"{site.url}/download")
    assert "# Travel policy" in chat.requests[0].messages[-1].text


def test_a_page_on_this_machine_does_not_go_through_the_proxy(chat, site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)  # A proxy would be asked for the whole address.
    site.pages["/"] = (200, HTML, b"<h1>Guide</h1>")
    chat.type(f"/webpage {site.url}/")
    assert [path for path, _ in site.requests] == ["/"]
