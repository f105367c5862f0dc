"""Signing in to an HTTP server with OAuth."""

import re
import subprocess
import webbrowser
from urllib.request import urlopen

import pytest

from aia import data_dir
from aia.testing import call
from support.command import AIA
from support.mcp_http import serving
from support.mcp_oauth import SignInGate


@pytest.fixture(scope="module")
def running():
    with serving(gate=SignInGate) as gate:
        yield gate


@pytest.fixture
def site(running):
    url = running.url
    running.__init__(running.app, False)
    running.url = url
    return running


@pytest.fixture
def pages(monkeypatch):
    """The addresses that a browser has opened, and followed to their end."""
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or urlopen(url).close())
    return opened


@pytest.fixture
def start(chat, site, pages):
    def start(**entry):
        chat.start(mcp_servers=[{"name": "calc", "url": site.url, **entry}])
        chat.answer("y")

    return start


@pytest.fixture
def signed_in(chat, start):
    start()
    assert "calc (connected)" in chat.type("/mcp login calc")


def test_no_browser_opens_until_the_user_asks(chat, start, pages):
    start()
    assert "it needs a sign-in. Use /mcp login calc" in chat.type("hi")
    assert pages == []
    assert not (data_dir() / "mcp").exists()


def test_a_sign_in_lasts_into_the_next_run(signed_in, start, use, pages):
    start()
    assert use(call("add", a=2, b=3)) == ["5"]
    assert len(pages) == 1


def test_tokens_are_private(signed_in):
    assert [path.stat().st_mode & 0o777 for path in (data_dir() / "mcp").iterdir()] == [0o600]


def test_a_token_is_never_shown(chat, signed_in, site):
    assert chat.session.secrets.redact(next(iter(site.tokens))) == "[secret]"


def test_an_expired_token_is_renewed(signed_in, site, use):
    site.tokens.clear()
    assert use(call("add", a=2, b=3)) == ["5"]
    assert site.grants == ["authorization_code", "refresh_token"]


def test_a_call_that_needs_more_scopes_offers_a_sign_in(chat, signed_in, site, use):
    chat.answer("unused, but somebody is there to use the browser")
    site.needed_scope = "write"
    assert use(call("add", a=2, b=3), call("add", a=1, b=1)) == ["5", "2"]
    assert chat.screen.count("Sign in now?") == 1


def test_with_nobody_there_the_missing_scope_is_named(chat, signed_in, site, use):
    chat.run(chat.session.screen.ask("Uses up the answer."))
    site.needed_scope = "write"
    assert "Add write to its oauth scopes" in use(call("add", a=2, b=3))[0]


def test_signing_out(chat, signed_in):
    chat.type("/mcp logout calc")
    assert "it needs a sign-in" in chat.type("/mcp restart")


def test_a_refusal_is_named(chat, start, site):
    site.refuses = True
    start()
    assert re.search("Cannot sign in to calc: .*access_denied", chat.type("/mcp login calc"))


def test_a_server_without_registration_says_what_to_register(chat, start, site):
    site.registers = False
    start()
    assert f"Register one at {site.issuer} with the redirect URI http" in chat.type("/mcp login calc")


def test_a_registered_client(chat, start, site):
    site.registers = False
    start(oauth={"clientId": "mine", "issuer": site.issuer})
    assert "calc (connected)" in chat.type("/mcp login calc")


def test_client_credentials_need_no_person(start, site, use, pages):
    client = {"client_id": "job", "client_secret": "s3cret", "issuer": site.issuer}
    start(oauth={**client, "grant": "client_credentials", "scopes": "read"})
    assert use(call("add", a=2, b=3)) == ["5"]
    assert pages == []


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"bearer_token": "abc"}, "calc has no sign-in"),
        ({"oauth": {"client_id": "x"}}, "client_id needs the issuer"),
        ({"oauth": {"scope": "x"}}, "Did you mean"),
    ],
)
def test_a_sign_in_that_cannot_work_says_why(chat, start, entry, problem):
    start(**entry)
    assert problem in chat.type("/mcp login calc")


def test_the_flag_prints_its_link_and_opens_no_browser_without_a_terminal(site, write, monkeypatch, tmp_path):
    monkeypatch.setenv("BROWSER", f"touch {tmp_path}/opened %s")
    command = [AIA, "--mcp", write("calc.json", {"url": site.url}), "--mcp-login", "calc"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as run:
        urlopen(run.stderr.readline().split()[-1]).close()
        assert run.communicate()[0].strip() == "Signed in to calc."
    assert not (tmp_path / "opened").exists()
