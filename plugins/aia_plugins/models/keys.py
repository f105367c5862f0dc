"""Keeps providers' keys in a file that only the user can read."""

from __future__ import annotations

import signal
import sys

from aia import (
    Action,
    AiaError,
    Catalogue,
    Endpoints,
    Listener,
    Provider,
    Session,
    SessionStarted,
    decode,
    did_you_mean,
    hookimpl,
    write_whole,
)
from aia_plugins.models._shared.stored_keys import keys_file, stored_keys

LONGEST_KEY = 16_384


def set_key(session: Session, provider: str) -> None:
    provider = provider.strip().lower()
    check_provider(session, provider)
    key = read_key(provider)
    keys = stored_keys() | {provider: key}
    lines = "".join(f"{name}={each}\n" for name, each in keys.items())
    try:
        keys_file().parent.mkdir(parents=True, exist_ok=True)
        write_whole(keys_file(), lines.encode())
    except OSError as error:
        raise AiaError(f"Cannot write {keys_file()}: {error.strerror}.") from None
    session.notice(f"The key for {provider} is saved in {keys_file()}.")
    endpoints = session.service(Endpoints)
    source = endpoints.key_sources(session).get(provider) if endpoints else None
    if source not in (None, "", "--set-key"):
        session.warn(f"{source} is set too, and is used instead.")


def check_provider(session: Session, provider: str) -> None:
    endpoints = session.service(Endpoints)
    known = list(endpoints.key_sources(session)) if endpoints else []
    known += [each.name for each in session.registry.all(Provider) if not each.accepts]
    if provider not in known and (catalogue := session.service(Catalogue)):
        known += {name.partition("/")[0] for name in catalogue.names(session) if "/" in name}
    if provider not in known:
        # The word is not repeated, since it may be the key itself.
        near = did_you_mean(provider, known) or " See --list-providers."
        raise AiaError(f"--set-key takes the name of a provider, and then asks for the key.{near}")


def read_key(provider: str) -> str:
    """From the keyboard, unseen, or from a pipe."""
    from getpass import getpass

    # The event loop's own handler of Ctrl+C cannot run while this waits.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if sys.stdin.isatty():
            key = getpass(f"Key for {provider} (it is not shown): ").strip()
        else:
            key = decode(sys.stdin.buffer.read(LONGEST_KEY + 1), "The key").strip()
    except (EOFError, KeyboardInterrupt):
        key = ""
    finally:
        signal.signal(signal.SIGINT, handler)
    if not key:
        raise AiaError("No key was given, so nothing is changed.")
    if not (key.isascii() and key.isprintable()) or " " in key or len(key) > LONGEST_KEY:
        raise AiaError("That is no key, so nothing is changed. A key is one word of plain ASCII.")
    return key


def hide_keys(session: Session, event: SessionStarted) -> None:
    """Once for a session and its children, since a server starts only the children."""
    session.shared("keys.hidden", lambda: _hide_keys(session))


def _hide_keys(session: Session) -> None:
    try:
        for provider, key in stored_keys().items():
            session.secrets.add(key, f"your key for {provider}")
    except AiaError as error:
        session.warn(str(error))


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(SessionStarted, hide_keys)]


@hookimpl
def aia_options() -> list[Action]:
    return [Action(("--set-key",), "Ask for a provider's key, and keep it", set_key, "PROVIDER")]
