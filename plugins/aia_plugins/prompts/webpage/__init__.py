"""Web pages as Markdown: `/webpage`, a URL in place of a file, and HTML files."""

from __future__ import annotations

import re
from pathlib import Path

import aia
from aia import (
    AiaError,
    Directive,
    Listener,
    Loader,
    Material,
    Reader,
    Service,
    Session,
    Setting,
    TemplateHelper,
    TurnStarted,
    hookimpl,
)

# Braces straight after a command, as in \boxed{{x}}, or with nothing in them, are a page's own words.
_TEMPLATE_TAG = r"(\\[a-zA-Z]+\{\{|\{\{\s*}})|\{\{|\{%|<%|<\?php"


async def fetched(session: Session, address: str) -> tuple[str, Material]:
    from .fetch import page

    with session.screen.activity("Fetching the page"):
        return await page(session, address)


async def webpage(session: Session, address: str) -> str:
    if not address:
        raise AiaError("Usage: /webpage URL")
    name, content = await fetched(session, address)
    if not content.attachments:
        return content.text
    file = content.attachments[0]
    pdfs = session.service(aia.PdfText)
    if not (pdfs and file.media_type == "application/pdf"):
        raise AiaError(f"{name} is {file.media_type}, not text. Download it and /attach it.")
    return await aia.in_thread(pdfs.text, session, file._replace(name=name))


async def webpage_in_prompt(session: Session, folder: Path, address: str = "") -> str:
    return await webpage(session, address)


class Addresses:
    def claims(self, session: Session, name: str) -> bool:
        return name[:8].lower().startswith(("http://", "https://")) and len(name.split()) == 1

    async def load(self, session: Session, name: str) -> Material:
        shown, content = await fetched(session, name)
        return content._replace(text=f"URL: {shown}\n{content.text}".rstrip("\n"))


def read_html(session: Session, data: bytes, name: str) -> str | None:
    """A whole page as Markdown. A template, a fragment or a page with no prose is source, and stays so."""
    if session.settings["raw_html"] or not _is_whole_page(data):
        return None
    text = aia.isolated(session, Path(__file__).with_name("convert.py"), "saved_page", data, name)
    if not re.search(r"(?m)^[^#\n]", text):
        return None
    _without_markup(session).append(name)
    return text


def _is_whole_page(data: bytes) -> bool:
    html = data.replace(b"\0", b"").decode("latin-1")  # enough to find tags, in UTF-16 too
    prose = re.sub(r"(?is)<(script|style|pre|code)\b.*?(</\1|\Z)", "", html)
    is_template = any(not found[1] for found in re.finditer(_TEMPLATE_TAG, prose))
    return bool(re.search(r"(?i)<(!doctype html|html|body)\b", html)) and not is_template


def _without_markup(session: Session) -> list[str]:
    """The files that the user is yet to be told of. One notice covers all the pages of a folder."""
    return session.shared("webpage.without_markup", list)


def tell_of_markup(session: Session, event: TurnStarted) -> None:
    if names := _without_markup(session):
        more = f" and {len(names) - 1:,} more" if names[1:] else ""
        session.notice(f"Read as text, without the markup: {names[0]}{more}. --raw-html keeps the markup.")
        names.clear()


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("webpage", "Add a web page as Markdown", webpage, ("web", "website"), "URL")]


@hookimpl
def aia_template_helpers() -> list[TemplateHelper]:
    return [TemplateHelper("webpage", "A web page as Markdown", webpage_in_prompt)]


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Loader, Addresses())]


@hookimpl
def aia_readers() -> list[Reader]:
    return [Reader((".html", ".htm", ".xhtml"), read_html)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(TurnStarted, tell_of_markup)]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting("limits.page_seconds", float, 20.0, "Longest download of a web page", minimum=0.01),
        Setting("raw_html", bool, False, "Send HTML files with their markup", ("--raw-html",)),
    ]
