"""What vendors and families of models take, beyond what the catalogue says. Later rules win."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

PENALTIES = ("frequency_penalty", "presence_penalty")
RANDOMNESS = ("temperature", "top_p", *PENALTIES)
ALL_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
USUAL_EFFORTS = ("low", "medium", "high")
ON_OR_OFF = ("none", "high")

Version = tuple[int, int]


class Rule(NamedTuple):
    """Fields of `Profile`, and the models that they hold for."""

    sets: Mapping[str, Any] = {}
    """These replace what is known so far, but `refuses` and `responses_for` add to it."""
    defaults: Mapping[str, Any] = {}
    """These fill in what is not known."""
    since: Version = (0, 0)
    before: Version = (99, 0)
    listed: bool | None = None
    """Only for the models that the catalogue has, or only for those that it lacks."""
    reasoners_only: bool = False
    """Not for a model of which the catalogue says that it does not reason."""
    ids: tuple[str, ...] = ("",)
    """Only for the models whose ids start so."""


class Family(NamedTuple):
    """A maker's line of models, whoever serves it."""

    pattern: str
    """Finds it in an id. The two groups are the version."""
    usual_version: Version
    """The version of a model whose id names none."""
    rules: tuple[Rule, ...]


class CacheRules(NamedTuple):
    """How a prompt cache is told what to keep. Other caches need no telling."""

    mark: Mapping[str, Any]
    """The field for the block with which a prefix ends."""
    seconds: int
    """How long an entry lasts."""
    marks_answers: bool
    """Whether an assistant's block can have the mark."""
    options: Mapping[str, Any] = {}
    """Fields for the body."""


CLAUDE_CACHE = CacheRules({"cache_control": {"type": "ephemeral"}}, 300, marks_answers=True)
GPT_CACHE = CacheRules(
    {"prompt_cache_breakpoint": {"mode": "explicit"}},
    1800,
    marks_answers=False,
    options={"prompt_cache_options": {"mode": "explicit"}},  # or every request is written, at its end
)

_ENFORCES_ANY_SCHEMA = Rule({"schemas": True}, listed=False)
_ALWAYS_REASONS = {"effort_field": "reasoning_effort", "efforts": ("low", "high", "max")}

VENDORS: dict[str, tuple[Rule, ...]] = {
    "anthropic": (Rule({"web_search": True}),),
    "dashscope": (
        Rule({"effort_field": "enable_thinking"}),
        Rule({"efforts": ON_OR_OFF}, reasoners_only=True),
    ),
    "deepseek": (
        Rule({"schemas": False, "returns_reasoning": True, "effort_field": "thinking"}),
        Rule({"efforts": ("none", "low", "high", "max")}, reasoners_only=True),
    ),
    "gemini": (
        _ENFORCES_ANY_SCHEMA,
        Rule({"refuses": PENALTIES, "follows_refs": False, "signs_calls": True}),
    ),
    "groq": (Rule({"schemas_with_tools": False}),),
    "hosted_vllm": (_ENFORCES_ANY_SCHEMA,),
    "lms": (_ENFORCES_ANY_SCHEMA, Rule({"pdfs": False})),
    "mistral": (Rule({"refuses": ("stream_options",)}),),  # it reports usage unasked
    "moonshot": (
        Rule({"effort_field": "thinking", "returns_reasoning": True}),
        Rule({"efforts": ON_OR_OFF}, reasoners_only=True),
    ),
    "ollama": (Rule({"schemas": True, "schemas_with_tools": False, "follows_refs": False, "pdfs": False}),),
    "openai": (
        Rule({"schemas": True, "web_search": True}, listed=False),
        Rule({"limit_field": "max_completion_tokens"}, listed=True),
        Rule({"responses_for": ("web_search",)}),
        Rule({"web_search": True}, ids=("gpt-4o", "gpt-5")),
    ),
    "openrouter": (
        Rule({"web_search": True, "effort_field": "reasoning"}),
        Rule({"search_fee": 0.0}),  # its own cost has the fee
        Rule({"efforts": ("none", *USUAL_EFFORTS, "xhigh")}, reasoners_only=True),
        Rule({"cache": CLAUDE_CACHE, "binds_thinking": True}, ids=("anthropic/",)),
        Rule({"cache": GPT_CACHE}, ids=("openai/gpt-5.6", "openai/gpt-6")),
    ),
    "xai": (Rule({"refuses_while_reasoning": PENALTIES}),),
    "zai": (Rule({"effort_field": "thinking"}), Rule({"efforts": ON_OR_OFF}, reasoners_only=True)),
}

WITHOUT_FAMILIES = ("openrouter", "ollama", "lms")
"""The first adapts a request itself, and the others hold only namesakes."""

FAMILIES = {
    "claude": Family(
        r"claude(?:-(?:[a-z]+-)?(\d)(?:[-.](\d\d?))?(?!\d))?",
        (5, 0),
        (
            Rule(
                {"refuses": PENALTIES, "refuses_while_reasoning": RANDOMNESS, "top_p_with_temperature": False}
            ),
            Rule({"efforts": ("none", *USUAL_EFFORTS, "max"), "default_effort": "none"}, before=(5, 0)),
            Rule({"cache": CLAUDE_CACHE, "binds_thinking": True}),
            Rule({"efforts": ()}, before=(3, 7)),
            Rule({"thinking_budget": True}, before=(4, 6)),
            Rule(defaults={"max_output": 32_000}, since=(3, 7), before=(4, 5)),
            Rule(defaults={"max_output": 64_000}, since=(4, 5)),
            Rule({"adaptive_thinking": True}, since=(4, 6)),
            Rule({"refuses": RANDOMNESS}, since=(4, 7)),
            Rule({"default_effort": ""}, {"efforts": (*USUAL_EFFORTS, "max")}, since=(5, 0)),
        ),
    ),
    "gpt": Family(
        r"^(?:gpt-([3-9]|[12]\d)(?:\.(\d+))?(?!\d)|o[1-9](?!\w))",
        (5, 0),  # the o series behaves as GPT-5 does
        (
            Rule(
                {
                    "refuses_while_reasoning": RANDOMNESS,
                    "limit_field": "max_completion_tokens",
                    "responses_for": ("thinking",),
                },
                {"efforts": (*USUAL_EFFORTS, "xhigh")},
                since=(5, 0),
                reasoners_only=True,
            ),
            Rule({"responses_for": ("max_effort",)}),
            Rule({"responses_for": ("effort_beside_tools",)}, since=(5, 4)),
            Rule({"responses_for": ("tools",), "cache": GPT_CACHE}, since=(5, 6)),
        ),
    ),
    "kimi": Family(
        r"(?i)kimi-k(\d)(?:\.(\d))?",
        (2, 0),
        (Rule({**_ALWAYS_REASONS, "refuses": ("temperature",)}, since=(3, 0)),),
    ),
    "glm": Family(r"(?i)glm-(\d)(?:\.(\d))?", (4, 0), (Rule(_ALWAYS_REASONS, since=(5, 3)),)),
}
