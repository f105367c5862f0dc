"""Passes on any field of a request for which AIA has no setting."""

from __future__ import annotations

from typing import Any

from aia import Setting, hookimpl, is_secret_name

CONVERSATION = "it holds the conversation"
LIMIT = "--max-tokens sets it, in each provider's terms"
RESERVED = {
    "model": "-m sets it",
    "messages": CONVERSATION,
    "input": CONVERSATION,
    "max_tokens": LIMIT,
    "max_completion_tokens": LIMIT,
    "max_output_tokens": LIMIT,
}
"""Fields that would go past the guards and the budget."""


def checked(options: dict[str, Any]) -> dict[str, Any]:
    import json

    for name in options:
        if not all(name.split(".")):
            raise ValueError("expected a field's name before each =")
        if reason := RESERVED.get(name.partition(".")[0]):
            raise ValueError(f"'{name}' cannot be an option, since {reason}")
    return dict(json.loads(json.dumps(options, default=str)))  # YAML has dates, and JSON has none


def without_secrets(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if not is_secret_name(name)}


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting("llm.seed", int, None, "The seed of the sampling, where a model takes one", per_request=True),
        Setting(
            "llm.options",
            dict,
            {},
            "Add a field to each request; its value is read as JSON if it can be",
            ("--option",),
            metavar="NAME=VALUE",
            parse=checked,
            without_secrets=without_secrets,
            per_request=True,
        ),
    ]
