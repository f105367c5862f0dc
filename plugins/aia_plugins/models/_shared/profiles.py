"""What one model takes: the catalogue's facts, with the rules of `quirks.py` applied to them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from aia import Attachment, Endpoints, Model, ModelInfo, Request, Session, model_info

from .quirks import FAMILIES, RANDOMNESS, USUAL_EFFORTS, VENDORS, WITHOUT_FAMILIES, CacheRules, Rule, Version


class Profile(NamedTuple):
    """What a model takes. The defaults are for one of which nothing is known, whose server will judge."""

    listed: bool = False
    """Whether the catalogue has it."""
    images: bool = True
    pdfs: bool = True
    max_output: int | None = None
    refuses: tuple[str, ...] = ()
    """Fields that it never takes."""
    refuses_while_reasoning: tuple[str, ...] = ()
    efforts: tuple[str, ...] | None = None
    """Its levels of reasoning, lowest first. It has none if this is empty, and `None` is for unknown."""
    default_effort: str = ""
    """`none` for a model that reasons only when it is asked to."""
    effort_field: str = "reasoning_effort"
    """The field of chat completions that takes the level, or that turns reasoning on and off."""
    returns_reasoning: bool = False
    """With tools, it demands the reasoning of each earlier reply back."""
    tools: bool = True
    schemas: bool = False
    schemas_with_tools: bool = True
    follows_refs: bool = True
    """Whether it understands `$ref` in a tool's schema."""
    web_search: bool = False
    search_fee: float = 0.0
    chat_api: bool = True
    limit_field: str = "max_tokens"
    responses_for: tuple[str, ...] = ()
    """What only OpenAI's Responses API does for it."""
    family: str = ""
    top_p_with_temperature: bool = True
    thinking_budget: bool = False
    """Its reasoning is asked for as a number of tokens."""
    adaptive_thinking: bool = False
    binds_thinking: bool = False
    """Its thinking is signed together with all that came before it."""
    signs_calls: bool = False
    """It refuses a call of this turn that comes back without a signature."""
    cache: CacheRules | None = None
    refused_files: frozenset[str] = frozenset()
    """The `fingerprint` of each file from a tool that its server has refused."""
    refused_signatures: int = 0

    @property
    def levels(self) -> tuple[str, ...]:
        """The efforts to try: its own, or the usual ones where those are unknown."""
        return ("none", *USUAL_EFFORTS) if self.efforts is None else self.efforts

    def takes_schema(self, request: Request) -> bool:
        """Whether the server can enforce the request's schema, in OpenAI's form."""
        schema = request.schema or {}
        is_object = schema.get("type") == "object" and len(schema) > 1  # some refuse "any object"
        return self.schemas and is_object and (self.schemas_with_tools or not request.tools)

    def needs_responses(self, request: Request) -> bool:
        """Whether only OpenAI's Responses API can serve the request."""
        if "search" in request.model.id and self.chat_api:
            return False  # these always search, and only on chat completions
        effort = request.extras.get("effort", "none")
        needs = {
            "tools": request.tools,
            "max_effort": effort == "max" and effort in (self.efforts or ()),
            "effort_beside_tools": request.tools and effort != "none" and self.efforts,
            **request.extras,
        }
        return not self.chat_api or any(map(needs.get, self.responses_for))


def fingerprint(file: Attachment) -> str:
    return f"{len(file.data)}-{hash(file.data)}"


def model_profile(session: Session, model: Model) -> Profile:
    """What the model takes, as far as that is known."""
    return _profile(model, model_info(session, model))


@lru_cache(256)
def _profile(model: Model, known: ModelInfo | None) -> Profile:
    profile = Profile(max_output=known and known.max_output)
    if known and known.listed:
        profile = _from_catalogue(model, known)
    if known and not known.sampling:
        profile = profile._replace(refuses=RANDOMNESS)
    profile = _with_rules(profile, VENDORS.get(model.vendor, ()), model.id, (0, 0))
    if model.vendor in WITHOUT_FAMILIES:
        return profile
    for name, family in FAMILIES.items():
        if found := re.search(family.pattern, model.id):
            version = (int(found[1]), int(found[2] or 0)) if found[1] else family.usual_version
            return _with_rules(profile._replace(family=name), family.rules, model.id, version)
    return profile


def _with_rules(profile: Profile, rules: Iterable[Rule], id: str, version: Version) -> Profile:
    for rule in rules:
        holds = (
            rule.since <= version < rule.before
            and id.startswith(rule.ids)
            and rule.listed in (None, profile.listed)
            and not (rule.reasoners_only and profile.efforts == ())
        )
        if holds:
            fields = {name: getattr(profile, name) or value for name, value in rule.defaults.items()}
            for name, value in rule.sets.items():
                adds = name in ("refuses", "responses_for")
                fields[name] = getattr(profile, name) + value if adds else value
            profile = profile._replace(**fields)
    return profile


def _from_catalogue(model: Model, known: ModelInfo) -> Profile:
    return Profile(
        listed=True,
        images=known.images,
        pdfs=known.pdfs,
        max_output=known.max_output,
        web_search=known.web_search and model.vendor == "openai",
        efforts=known.efforts,
        default_effort=known.default_effort,
        schemas=known.schemas,
        search_fee=known.search_fee,
        chat_api=known.chat_api,
    )


def takes_pdfs(session: Session, model: Model) -> bool | None:
    """`None` for an unknown model on a server of the user's own. Few of those take PDFs."""
    profile = model_profile(session, model)
    if profile.listed or not profile.pdfs:
        return profile.pdfs
    endpoints = session.service(Endpoints)
    if endpoints and endpoints.protocol(session, model) and endpoints.is_custom(session, model):
        return None
    return True
