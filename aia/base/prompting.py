"""Quoting a text in a prompt."""

from __future__ import annotations


def tagged(tag: str, text: str, **attributes: object) -> str:
    """The text, unchanged, between tags that tell a model what it is and where it ends."""
    values = {name: " ".join(str(value).replace('"', "'").split()) for name, value in attributes.items()}
    opening = " ".join([tag, *(f'{name}="{value}"' for name, value in values.items())])
    return f"<{opening}>\n{text}\n</{tag}>"
