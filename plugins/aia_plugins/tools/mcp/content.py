"""What a server sends, as text and attachments."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from aia import AiaError, Attachment, Material, Session, decode

if TYPE_CHECKING:
    from mcp import types

_ATTACHABLE = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")


def tool_result(result: types.CallToolResult) -> Material:
    parts = [_material(block, attach=not result.is_error) for block in result.content]
    texts = [part.text for part in parts]
    if result.structured_content is not None and not _is_said(result, texts):
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return Material("\n".join(texts), tuple(each for part in parts for each in part.attachments))


def for_message(session: Session, blocks: Iterable[Any], name: str, labels: Iterable[str] = ()) -> str:
    """The text of a resource or a prompt. Its images and PDFs join the message as attachments."""
    parts = [_material(block, attach=True) for block in blocks]
    text = "\n\n".join(
        label + part.text for part, label in zip(parts, chain(labels, repeat("")), strict=False)
    )
    attachments = tuple(each for part in parts for each in part.attachments)
    if not text.strip():
        raise AiaError(f"{name} is empty.")
    session.inputs.check_size(len(text.encode()) + sum(len(each.data) for each in attachments), name)
    session.attach(Material(attachments=attachments))
    return text


def _material(block: Any, *, attach: bool) -> Material:
    """A block of content, or a resource's contents, as text or an attachment."""
    block = getattr(block, "resource", block)
    if (text := getattr(block, "text", None)) is not None:
        return Material(text)
    if getattr(block, "type", "") == "resource_link":
        return Material(f"[Resource {block.name}: {block.uri}]")
    kind = block.mime_type or "binary data"
    name = str(getattr(block, "uri", "") or block.type)
    try:
        data = base64.b64decode(block.blob if hasattr(block, "blob") else block.data)
    except ValueError:
        return Material(f"[{name}: {kind} that is not valid base64, left out]")
    if attach and kind in _ATTACHABLE:
        return Material(f"[{name}: {kind}, attached]", (Attachment(name, kind, data),))
    if not kind.startswith(("image/", "audio/", "video/", "application/pdf")):
        try:
            return Material(decode(data, name))
        except AiaError:
            pass
    return Material(f"[{name}: {kind} of {len(data):,} bytes, left out]")


def _is_said(result: types.CallToolResult, texts: list[str]) -> bool:
    """Whether the content already holds the structured content. Many servers put only a summary there."""
    data = result.structured_content
    values = list(map(_as_data, texts))
    blocks = [block.model_dump(mode="json", by_alias=True, exclude_unset=True) for block in result.content]
    # What is no object goes in a field of any name, and a list may have a text for each item.
    wrapped = list(data.values()) if isinstance(data, dict) and len(data) == 1 else []
    return any(each in (values, texts, blocks, *values, *texts) for each in (data, *wrapped))


def _as_data(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
