"""Sending the user to a web page."""

from __future__ import annotations

import webbrowser

from aia import Session, in_thread


def open_page(session: Session, url: str) -> None:
    """Opens a page if a user is there. It does not wait, since some browsers block until they close."""
    if session.screen.can_ask:
        session.background(in_thread(webbrowser.open, url))
