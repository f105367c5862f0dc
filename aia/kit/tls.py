"""Which certificates are trusted."""

from __future__ import annotations

import os
import ssl
import sys

from aia.base.errors import AiaError

_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")


def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, and any in SSL_CERT_FILE, REQUESTS_CA_BUNDLE and their like."""
    if sys.platform == "linux":
        context = ssl.create_default_context()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    places = {os.environ[name]: name for name in _VARIABLES if os.environ.get(name)}
    for place, variable in places.items():
        try:
            if variable == "SSL_CERT_DIR" or os.path.isdir(place):
                context.load_verify_locations(capath=place)
            else:
                context.load_verify_locations(cafile=place)
        except OSError as error:
            raise AiaError(f"Cannot read the certificates in {variable} ({place}): {error}.") from None
    return context
