"""What each model takes, as data: the catalogue's facts, and the ways of its vendor and its family."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from aia.kit.accounting import model_info
from aia.kit.services import ModelInfo
from aia.spec.provider import Model, Request

if TYPE_CHECKING:
    from aia.engine.session import Session

PENALTIES = ("frequency_penalty", "presence_penalty")
RANDOMNESS = ("temperature", "top_p", *PENALTIES)
USUAL_EFFORTS = ("low", "medium", "high")


class Profile(NamedTuple):
    """What a model takes. The defaults are for one of which nothing is known, whose server will judge."""

    listed: bool = False
    """Whether the catalogue has it."""
    images: bool = True
    pdfs: bool = True
    max_output: int | None = None
    successor: str = ""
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
    gpt: tuple[int, ...] = ()
    """The version of a GPT model, or (5, 0) for the o series, which behaves alike."""
    claude: tuple[int, ...] = ()
    """The version of a Claude model, whoever serves it."""

    def takes_schema(self, request: Request) -> bool:
        """Whether the server can enforce the request's schema, in OpenAI's form."""
        is_object = (request.schema or {}).get("type") == "object"
        return self.schemas and is_object and (self.schemas_with_tools or not request.tools)

    def needs_responses(self, request: Request) -> bool:
        """Whether only OpenAI's Responses API can serve the request."""
        if "search" in request.model.id and self.chat_api:
            return False  # these always search, and only on chat completions
        searches = request.model.vendor == "openai" and request.extras.get("web_search")
        shows_thinking = self.gpt and self.efforts and request.extras.get("thinking")
        return bool(not self.chat_api or (request.tools and self.gpt >= (5, 6)) or searches or shows_thinking)


_ON_OR_OFF = {"efforts": ("none", "high")}
_VENDORS: dict[str, dict[str, Any]] = {
    "anthropic": {"web_search": True},
    "dashscope": {"effort_field": "enable_thinking", **_ON_OR_OFF},
    "deepseek": {
        "schemas": False,
        "returns_reasoning": True,
        "effort_field": "thinking",
        "efforts": ("none", "low", "high", "max"),
    },
    "gemini": {"refuses": PENALTIES, "follows_refs": False},
    "groq": {"schemas_with_tools": False},
    "lms": {"pdfs": False},
    "local": {"pdfs": False},
    "mistral": {"refuses": ("stream_options",)},  # it reports usage unasked
    "moonshot": {"effort_field": "thinking", "returns_reasoning": True, **_ON_OR_OFF},
    "ollama": {"schemas": True, "schemas_with_tools": False, "follows_refs": False, "pdfs": False},
    "openrouter": {
        "web_search": True,
        "search_fee": 0.0,  # its own figure has it
        "effort_field": "reasoning",
        "efforts": ("none", *USUAL_EFFORTS, "xhigh"),
    },
    "xai": {"refuses_while_reasoning": PENALTIES},
    "zai": {"effort_field": "thinking", **_ON_OR_OFF},
}
_ENFORCE_ANY_SCHEMA = ("openai", "gemini", "lms", "hosted_vllm")
"""Their servers enforce a schema for models that the catalogue lacks, too."""


def model_profile(session: Session, model: Model) -> Profile:
    """What the model takes, as far as that is known."""
    return _profile(model, model_info(session, model))


@lru_cache(256)
def _profile(model: Model, known: ModelInfo | None) -> Profile:
    profile = Profile(schemas=model.vendor in _ENFORCE_ANY_SCHEMA, max_output=known and known.max_output)
    if known and known.listed:
        profile = _from_catalogue(known)
    ways = _VENDORS.get(model.vendor, {})
    if profile.efforts == ():
        ways = ways | {"efforts": ()}
    profile = profile._replace(**ways)
    if known and not known.sampling:
        profile = profile._replace(refuses=(*profile.refuses, *RANDOMNESS))
    if model.vendor == "openai":
        searches = (
            not (known and known.listed) or known.web_search or model.id.startswith(("gpt-4o", "gpt-5"))
        )
        profile = profile._replace(web_search=searches)
    if model.vendor == "openai" and profile.listed:
        profile = profile._replace(limit_field="max_completion_tokens")
    if model.vendor in ("openrouter", "ollama", "lms"):
        return profile  # the first adapts a request itself, and the others hold only namesakes
    if "claude" in model.id:
        return _as_claude(profile, model.id)
    if gpt := re.match(r"gpt-([3-9]|[12]\d)(?:\.(\d+))?(?!\d)|o[1-9](?!\w)", model.id):
        return _as_gpt(profile._replace(gpt=(int(gpt[1] or 5), int(gpt[2] or 0))))
    return profile


def _from_catalogue(known: ModelInfo) -> Profile:
    return Profile(
        listed=True,
        images=known.images,
        pdfs=known.pdfs,
        max_output=known.max_output,
        successor=known.successor,
        efforts=known.efforts,
        default_effort=known.default_effort,
        schemas=known.schemas,
        search_fee=known.search_fee,
        chat_api=known.chat_api,
    )


def _as_gpt(profile: Profile) -> Profile:
    if profile.gpt < (5, 0) or profile.efforts == ():
        return profile
    return profile._replace(
        efforts=profile.efforts or (*USUAL_EFFORTS, "xhigh"),
        refuses_while_reasoning=RANDOMNESS,
        limit_field="max_completion_tokens",
    )


def _as_claude(profile: Profile, id: str) -> Profile:
    numbers = re.search(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d\d?))?(?!\d)", id)
    version = (int(numbers[1]), int(numbers[2] or 0)) if numbers else (5, 0)
    levels = (*USUAL_EFFORTS, "max")
    always_reasons = version >= (5, 0) and "none" not in (profile.efforts or ())
    profile = profile._replace(
        claude=version,
        efforts=levels if always_reasons else ("none", *levels),
        default_effort="" if version >= (5, 0) else "none",
        refuses=RANDOMNESS if version >= (4, 7) else (*profile.refuses, *PENALTIES),
        refuses_while_reasoning=RANDOMNESS,
    )
    if version < (3, 7):
        return profile._replace(efforts=())
    return profile._replace(max_output=profile.max_output or (64_000 if version >= (4, 5) else 32_000))
