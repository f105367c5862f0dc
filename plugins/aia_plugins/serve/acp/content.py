"""What the editor sends as a prompt. All of it is data."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from acp import schema

from aia import AiaError, Material, Session, as_material, in_thread, joined
from aia_plugins.serve._shared import from_base64


class Prompt(NamedTuple):
    words: str
    """The user's text, with the name of each file where it was mentioned."""
    files: Material


async def prompt_from(session: Session, blocks: Sequence[Any]) -> Prompt:
    words = ""
    files = []
    size = 0
    for block in blocks:
        if isinstance(block, schema.TextContentBlock):
            size += len(block.text)
            words += block.text
        elif isinstance(block, schema.ResourceContentBlock):
            words = _with_name(words, _name(session, block.uri))
        elif isinstance(block, schema.EmbeddedResourceContentBlock):
            name = _name(session, block.resource.uri)
            words = _with_name(words, name)
            files.append(await _file(session, block.resource, name))
        elif isinstance(block, schema.ImageContentBlock):
            files.append(_image(session, block))
        else:
            raise AiaError(f"A prompt cannot hold {block.type}. It takes text, images and files.")
    session.inputs.check_size(size, "The prompt")
    prompt = Prompt(words.strip(), joined(files))
    if not (prompt.words or prompt.files.attachments):
        raise AiaError("There is nothing to send.")
    return prompt


def _name(session: Session, uri: str) -> str:
    """A file's path from the session's folder, with the lines that were selected. Any other URI stays."""
    if not uri.startswith("file://"):
        return uri
    address = urlsplit(uri)
    path = unquote(address.path).removeprefix(os.path.join(session.folder, ""))
    return f"{path}#{address.fragment}" if address.fragment else path


def _with_name(words: str, name: str) -> str:
    """Some editors write a file's name in the text as well, and others leave a gap for it."""
    if f"@{name}" in words:
        return words
    return words + name if words[-1:].isspace() else f"{words} {name}"


async def _file(
    session: Session, resource: schema.TextResourceContents | schema.BlobResourceContents, name: str
) -> Material:
    if isinstance(resource, schema.TextResourceContents):
        session.inputs.check_size(len(resource.text), name)
        content = Material(resource.text)
    else:
        content = await in_thread(session.inputs.read, _decoded(session, resource.blob, name), name)
    return content._replace(text=f"File: {name}\n{content.text}".rstrip("\n"))


def _image(session: Session, block: schema.ImageContentBlock) -> Material:
    name = _name(session, block.uri or "") or "image"
    data = _decoded(session, block.data, name)
    try:
        image = as_material(data, name)
    except AiaError:
        image = Material()
    if not image.attachments:
        raise AiaError(f"The {block.mime_type} in the prompt is no PNG, JPEG, GIF or WebP.")
    return image


def _decoded(session: Session, text: str, name: str) -> bytes:
    session.inputs.check_size(len(text) * 3 // 4, name)
    try:
        return from_base64(text)
    except ValueError as error:
        raise AiaError(f"The data of {name} is not Base64: {error}.") from None
