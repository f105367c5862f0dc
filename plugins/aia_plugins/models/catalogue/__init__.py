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
    ModelInfo,
    Request,
    Service,
    Session,
    Setting,
    Usage,
    hookimpl,
)

from . import names, table


def entry_for(model: Model) -> table.Row | None:
    entry = table.find(model.vendor, model.id)
    return table.row(entry["alias_of"]) if entry and "alias_of" in entry else entry


class Models:
    route = staticmethod(names.route)
    default_model = staticmethod(names.default_model)

    def suggest(self, session: Session, name: str) -> str:
        from .listing import suggest

        return suggest(session, name)

    def info(self, session: Session, model: Model) -> ModelInfo | None:
        if not (entry := entry_for(model)):
            return None
        return ModelInfo(
            context=entry.get("max_input_tokens"),
            max_output=entry.get("max_output_tokens"),
            images=bool(entry.get("supports_vision")) or "image" in entry.get("supported_modalities", ()),
            pdfs=bool(entry.get("supports_pdf_input")),
            schemas=bool(entry.get("supports_response_schema")),
            chat_api=entry.get("mode") != "responses",
            successor=entry.get("successor_model", ""),
        )

    def cost(self, session: Session, model: Model, usage: Usage, time: float = 0) -> float | None:
        from .prices import cost, moment

        entry = entry_for(model)
        return cost(entry, usage, moment(time)) if entry else None

    def names(self, session: Session) -> list[str]:
        from .listing import current_models

        return [*names.aliases(session), *current_models()]


def check_attachments(session: Session, request: Request) -> None:
    """Not a `Refused`, since the crew's other models may well take the file."""
    model = request.model
    for message in request.messages:
        for file in message.attachments:
            known, is_image = Models().info(session, model), file.media_type.startswith("image/")
            if known is None:
                takes = is_image or model.vendor not in ("ollama", "lms")
            else:
                takes = known.images if is_image else known.pdfs
            if not takes:
                kind, term = ("images", "images") if is_image else ("PDFs", "pdf")
                earlier = (
                    "" if message is request.messages[-1] else " /clear takes it out of the conversation."
                )
                raise AiaError(
                    f"{model.name} does not take {kind}, so {file.name} cannot be sent. "
                    f"`/models {term}` lists the models that do.{earlier}"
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
        ),
        Setting("model_aliases", dict, {}, "Your own short names for models", parse=checked_aliases),
        Action(
            ("--list-models", "--available-models"),
            "Search the models, with their context size and price",
            search,
            "[TERMS]",
        ),
    ]
