"""Loading litellm, so that it stays off the network and follows the user's proxies and certificates."""

from __future__ import annotations

import os
import ssl
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from aia import is_this_machine

BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
PROXIES = ("http_proxy", "https_proxy", "all_proxy")


@cache
def load() -> Any:
    # Without these it fetches its catalogue from the network, and reads .env from the working directory.
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
    )
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    import litellm

    from . import taps

    taps.install()
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


def follow_certificates(litellm: Any) -> None:
    """litellm takes one file. Left alone it takes certifi's, which lacks a company's own authority."""
    named = filter(None, map(os.environ.get, BUNDLES))
    litellm.ssl_verify = next(named, None) or ssl.get_default_verify_paths().cafile or True


def follow_proxies(litellm: Any, address: str) -> None:
    """litellm takes proxies from the environment alone, and a local model's traffic must not reach one."""
    proxies = {name.lower(): url for name, url in os.environ.items() if name.lower() in PROXIES and url}
    # Its own transport knows neither of these. That of httpx does.
    needs_httpx = "all_proxy" in proxies or any(url.startswith("socks") for url in proxies.values())
    litellm.disable_aiohttp_transport = needs_httpx
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    hosts = ("localhost", "127.0.0.1", urlsplit(address).hostname or "")
    missing = [host for host in hosts if is_this_machine(host) and host not in exempt.split(",")]
    if proxies and exempt != "*" and missing:
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join([exempt, *missing]).lstrip(",")
