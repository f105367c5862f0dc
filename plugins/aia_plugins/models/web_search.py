"""Lets a model search the web with its provider's own tool."""

from __future__ import annotations

from aia import AiaError, Guard, Request, Session, Setting, hookimpl
from aia_plugins.models._shared.profiles import model_profile


def check_search(session: Session, request: Request) -> None:
    """An answer from memory must not pass for one that was looked up."""
    if request.extras.get("web_search") and not model_profile(session, request.model).web_search:
        raise AiaError(
            f"{request.model.name} has no web search. Use a current model of OpenAI, Anthropic or "
            "OpenRouter, or turn web_search off."
        )


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_request=check_search)]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(
            "llm.web_search",
            bool,
            False,
            "Let the model search the web, on OpenAI, Anthropic or OpenRouter",
            ("--web-search",),
            "--no-web-search",
            per_request=True,
        )
    ]
