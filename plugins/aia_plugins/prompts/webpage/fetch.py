"""Downloads a page, within the limits on time and size, and turns it into text."""

from __future__ import annotations

import asyncio
import ipaddress
import mimetypes
import os
import re
import sys
from pathlib import Path

import httpx2
import webencodings

from aia import AiaError, Material, Session, document_suffixes, http_client, in_thread, shorten

_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; aia-chat)",
    "Accept": "text/markdown, text/html, text/*;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip, deflate",
}
_TEXT = re.compile(r"text/.*|application/(.*\+|x-)?(json|xml|javascript|yaml|toml|ndjson|sh)|")
_DECLARED = re.compile(
    rb"""<(?:meta[^>]{0,200}charset|\?xml[^>]{0,200}encoding)\s*=\s*["']?([\w.:-]+)""", re.I
)
_REDIRECTS = 10
# Python's own table has these only from 3.14 on.
_OFFICE_PREFIX = "application/vnd.openxmlformats-officedocument."
_OFFICE = {
    "wordprocessingml.document": ".docx",
    "spreadsheetml.sheet": ".xlsx",
    "presentationml.presentation": ".pptx",
}


async def page(session: Session, address: str) -> tuple[str, Material]:
    """The address as it may be shown, and what is there: a page as Markdown, or a file as it is read."""
    url = _parse(address)
    name = shorten(str(url.copy_with(userinfo=b"")), 200)
    seconds = session.settings["limits.page_seconds"]
    client = http_client(headers=_HEADERS, timeout=None)
    try:
        async with asyncio.timeout(seconds), client:
            response, data = await _download(session, client, url, name)
    except TimeoutError:
        raise AiaError(
            f"{name} timed out after {seconds:g} s. The setting limits.page_seconds raises this."
        ) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise AiaError(f"Cannot fetch {name}: {str(error).rstrip('.') or type(error).__name__}.") from error
    if not _TEXT.fullmatch(_media_type(response)):
        return name, await in_thread(_read_file, session, response, data, name)
    text = _decode(response, data, name)
    if "html" in (_media_type(response) or text[:500].lower()):
        converter = [sys.executable, "-P", str(Path(__file__).with_name("convert.py"))]
        try:
            text = await session.inputs.command(
                converter, input=f"{response.url.copy_with(userinfo=b'')}\n{text}"
            )
        except AiaError as error:
            raise AiaError(f"Cannot convert {name}: {error}") from error
    if not text.strip():
        raise AiaError(f"{name} has no text. It may need JavaScript to show any.")
    return name, Material(text)


def _read_file(session: Session, response: httpx2.Response, data: bytes, name: str) -> Material:
    """A document or an image. Its reader is chosen by a suffix, which the address may lack."""
    file = Path(response.url.path).name or response.url.host
    media_type = _media_type(response)
    suffix = (
        _OFFICE.get(media_type.removeprefix(_OFFICE_PREFIX)) or mimetypes.guess_extension(media_type) or ""
    )
    documents = document_suffixes(session)
    if suffix in documents and not file.lower().endswith(documents):
        file += suffix
    try:
        return session.inputs.read(data, file)
    except AiaError as error:
        raise AiaError(f"{name} is {media_type}, not text. {error}") from None


def _parse(address: str) -> httpx2.URL:
    address = address.strip().strip("<>\"'")
    try:
        url = httpx2.URL(address if "://" in address else f"https://{address}")
        if "://" not in address and _is_private(url):
            url = url.copy_with(scheme="http")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536 and " " not in address:
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise AiaError(f"'{shorten(address)}' is not an http or https address.")


def _is_private(url: httpx2.URL) -> bool:
    """Whether a host is on a private network, judged by its name with no look-up."""
    host = url.host.rstrip(".")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        last = host.rpartition(".")[2]
        return last in (host, "localhost", "local", "internal", "lan") or last[:1].isdigit()


async def _download(
    session: Session, client: httpx2.AsyncClient, url: httpx2.URL, name: str
) -> tuple[httpx2.Response, bytes]:
    request = client.build_request("GET", url)
    # pure.md cannot reach a private address, and has no business learning it or a password.
    if (key := os.environ.get("PUREMD_API_KEY", "").strip()) and not (_is_private(url) or url.userinfo):
        base = os.environ.get("PUREMD_API_BASE", "https://pure.md").rstrip("/")
        request = client.build_request("GET", f"{base}/{url}", headers={"x-puremd-api-token": key})
        name += " (through pure.md)"
    for _ in range(_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        try:
            if response.next_request is None:
                return response, await _body(session, response, name)
        finally:
            await response.aclose()
        if response.next_request.url.netloc != request.url.netloc:
            response.next_request.headers.pop("x-puremd-api-token", None)
            if _is_private(response.next_request.url) and not _is_private(url):
                raise AiaError(f"{name} redirects to a private address, {response.next_request.url.host}.")
        request = response.next_request
    raise AiaError(f"{name} redirects more than {_REDIRECTS} times.")


async def _body(session: Session, response: httpx2.Response, name: str) -> bytes:
    if not response.is_success:
        raise AiaError(f"{name} answered {response.status_code} {response.reason_phrase}.")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        session.inputs.check_size(len(data) + len(chunk), name)
        data += chunk
    return bytes(data)


def _media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _decode(response: httpx2.Response, data: bytes, name: str) -> str:
    """A page's text. As in browsers, a byte-order mark beats the header, which beats the page's own tag."""
    markup = _media_type(response).endswith(("html", "xml")) or not _media_type(response)
    declared = _DECLARED.search(data, 0, 4096) if markup else None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    own = declared[1].decode() if declared and b"16" not in declared[1][:6] else "utf-8"
    label = response.charset_encoding or own
    try:
        text: str = webencodings.decode(data, label, errors="strict")[0]
    except (LookupError, UnicodeDecodeError):
        raise AiaError(f"{name} is not {label} text, and names no character set that fits it.") from None
    if "\0" in text:
        raise AiaError(f"{name} is binary, not text.")
    return text
