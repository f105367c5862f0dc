"""`/webpage`: a page as Markdown."""

from __future__ import annotations

from pathlib import Path

from aia import AiaError, Directive, Session, Setting, TemplateHelper, hookimpl


async def webpage(session: Session, address: str) -> str:
    if not address:
        raise AiaError("Usage: /webpage URL")
    from .fetch import markdown

    with session.screen.activity("Fetching the page"):
        return await markdown(session, address)


async def webpage_in_prompt(session: Session, folder: Path, address: str = "") -> str:
    return await webpage(session, address)


@hookimpl
def aia_directives() -> list[Directive]:
    return [Directive("webpage", "Add a web page as Markdown", webpage, ("web", "website"), "URL")]


@hookimpl
def aia_template_helpers() -> list[TemplateHelper]:
    return [TemplateHelper("webpage", "A web page as Markdown", webpage_in_prompt)]


@hookimpl
def aia_options() -> list[Setting]:
    return [Setting("limits.page_seconds", float, 20.0, "Longest download of a web page", minimum=0.01)]
