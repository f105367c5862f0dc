"""An e-mail: its headers, its body, and the names of its attachments."""

from __future__ import annotations

import email
import email.policy
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from email.message import EmailMessage
from typing import Any

import webencodings

from aia import markdown_of_html

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")


def text(data: bytes) -> str:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.decode("utf-16").encode()
    if b"\0" in data[:4]:
        raise ValueError("it is binary, or UTF-16 with no byte-order mark. Save it again as .eml")
    message = email.message_from_bytes(data.removeprefix(BOM_UTF8).lstrip(), policy=email.policy.default)
    return _message(message)


def _message(message: EmailMessage) -> str:
    headers = "\n".join(f"{name}: {value}" for name in _HEADERS for value in message.get_all(name, ()))
    return "\n\n".join(filter(None, [headers, *_parts(message)]))


def _parts(part: Any) -> Iterator[str]:
    kind = part.get_content_type()
    if kind == "message/rfc822":
        yield f"[Attached message]\n{_message(part.get_content())}"
    elif kind == "multipart/alternative" and part.is_multipart():
        # Senders often leave the plain form as a stub, and people read the other.
        versions = sorted(part.iter_parts(), key=lambda each: each.get_content_type() != "text/plain")
        bodies = [each for each in versions if each.get_content_type() != "text/calendar"]
        yield from next(filter(any, (list(_parts(each)) for each in reversed(bodies))), ())
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _parts(each)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        body = _decoded(part)
        yield markdown_of_html(body) if kind == "text/html" else body.strip()
    else:
        yield f"[Attachment, not read: {part.get_filename() or kind}]"


def _decoded(part: Any) -> str:
    charset = part.get_content_charset("utf-8").replace("us-ascii", "utf-8")
    known = webencodings.lookup(charset)  # as in mail programs, gb2312 means the wider gbk
    codec = known.codec_info.name if known else charset
    try:
        return "\n".join(str(part.get_payload(decode=True), codec).splitlines())
    except (LookupError, UnicodeDecodeError):
        raise ValueError(f"its text is not in {charset}, and it names no other character set") from None
