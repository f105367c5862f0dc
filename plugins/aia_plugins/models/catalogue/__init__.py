"""Which models exist, what they take and what they cost, from the table that litellm ships."""

from __future__ import annotations

from typing import Any

from aia import (
    Action,
    AiaError,
    BannerWanted,
    Catalogue,
    Directive,
    Guard,
    Listener,
    Model,
    Provider,
    Request,
    Service,
    Session,
    Setting,
    Usage,
    hookimpl,
)
from aia_plugins.models._shared.profiles import model_profile

from . import facts, names, table


class Models:
    info = staticmethod(facts.info)
    route = staticmethod(names.route)
    usable_aliases = staticmethod(names.usable_aliases)
    default_model = staticmethod(names.default_model)

    def suggest(self, session: Session, name: str) -> str:
        from .listing import suggest

        return suggest(session, name)

    def cost(self, session: Session, model: Model, usage: Usage) -> float | None:
        return self.cost_at(session, model, usage, 0)

    def cost_at(self, session: Session, model: Model, usage: Usage, time: float) -> float | None:
        from . import history, prices

        moment = prices.moment(time)
        if own := facts.own_prices(session, model):
            return prices.cost(own, usage, moment)
        listed = facts.entry_for(model)
        entry = history.as_of(model, listed, moment) if listed else history.unlisted(model, moment)
        return prices.cost(entry, usage, moment) if entry else None

    def names(self, session: Session) -> list[str]:
        from .listing import current_models

        declared = (f"{each.name}/{id}" for each in session.registry.all(Provider) for id in each.models)
        return [*names.aliases(session), *declared, *current_models()]


def check_attachments(session: Session, request: Request) -> None:
    """Raises for a file that the model cannot take. It is no `Refused`, since the crew's others may."""
    for message in request.messages:
        # A tool's file is described to a model that cannot take it.
        for file in message.attachments if message.role == "user" else ():
            profile = model_profile(session, request.model)
            is_image = file.media_type.startswith("image/")
            if profile.images if is_image else profile.pdfs:
                continue
            kind, term = ("images", "images") if is_image else ("PDFs", "pdf")
            advice = f"`/models {term}` lists the models that do."
            if message is not request.messages[-1]:
                advice += " /clear takes it out of the conversation."
            raise AiaError(
                f"{request.model.name} does not take {kind}, so {file.name} cannot be sent. {advice}"
            )


def search(session: Session, terms: str) -> str:
    from .listing import search

    return search(session, terms)


def add_to_banner(session: Session, banner: BannerWanted) -> None:
    banner.add("DB", table.freshness())


def checked_aliases(aliases: dict[str, Any]) -> dict[str, str]:
    for alias, name in aliases.items():
        if not isinstance(name, str) or not name.strip() or "," in name:
            raise ValueError(f"expected one model's name for '{alias}'")
    return {alias.removeprefix(":"): name.strip() for alias, name in aliases.items()}


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Catalogue, Models())]


@hookimpl
def aia_guards() -> list[Guard]:
    return [Guard(before_request=check_attachments)]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(BannerWanted, add_to_banner)]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive(
            "models",
            "Search the models, with their context size and price; -TERM leaves some out",
            lambda session, terms: session.show(search(session, terms)),
            aliases=("available_models", "am", "llms", "available", "all_models"),
            usage="[TERMS]",
        )
    ]


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Setting(
            "provider",
            str,
            None,
            "Send every model to this provider, such as ollama",
            ("--provider",),
            metavar="NAME",
            parse=lambda name: name.strip().rstrip("/").lower(),
            saved=True,
        ),
        Setting("model_aliases", dict, {}, "Your own short names for models", parse=checked_aliases),
        Setting(
            "model_info",
            dict,
            {},
            "For each model: its context, max_output, input_price, output_price and cached_price",
            parse=facts.checked,
        ),
        Action(
            ("--list-models", "--available-models"),
            "Search the models, with their context size and price",
            search,
            "[TERMS]",
        ),
    ]
