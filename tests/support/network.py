"""What stands between a client and a server at a company: a private authority, and an HTTP proxy."""

import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from socket import create_connection
from socketserver import BaseRequestHandler, ThreadingTCPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .socks import relay

HOST = "lab.invalid"
"""A name that only the tests' proxies can reach."""


class Authority:
    """Its own certificate is in `file`. `tls` serves one that it signed, for HOST and the loopback."""

    def __init__(self, folder):
        self._key = ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        own = self._sign(
            "authority", self._key, x509.BasicConstraints(ca=True, path_length=None), signs_certificates
        )
        self.file = folder / "authority.pem"
        self.file.write_bytes(own)
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.DNSName(HOST), x509.IPAddress(ip_address("127.0.0.1"))])
        secret = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / "server.pem").write_bytes(self._sign("server", key, names) + secret)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "server.pem")

    def _sign(self, name, key, *extensions):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=authority"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        # Python 3.13 and later check certificates strictly, and want both identifiers.
        own_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        signers_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*extensions, own_id, signers_id):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        certificate = builder.sign(self._key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM)


class _Tunnel(BaseRequestHandler):
    def handle(self):
        proxy = self.server
        head = self.request.recv(65536).decode()
        proxy.heads.append(head)
        self.request.sendall(f"HTTP/1.1 {proxy.status} As you see\r\n\r\n".encode())
        if proxy.status != 200:
            return
        with create_connection(("127.0.0.1", proxy.target)) as target:
            if proxy.inspects:
                with proxy.inspects.wrap_socket(self.request, server_side=True) as client:
                    relay(client, target)
            else:
                relay(self.request, target)


@contextmanager
def http_proxy(port, *, status=200, tls=None, inspects=None):
    """Leads every CONNECT to one port on loopback. Gives its address, and the heads of the requests.

    With `tls` the proxy itself is reached over TLS. With `inspects` it ends the client's TLS in the
    server's place, as a company's proxy does.
    """
    with ThreadingTCPServer(("127.0.0.1", 0), _Tunnel) as proxy:
        proxy.daemon_threads = True
        proxy.handle_error = lambda *_: None
        proxy.target = port
        proxy.status = status
        proxy.inspects = inspects
        proxy.heads = []
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{proxy.server_address[1]}", proxy.heads
        finally:
            proxy.shutdown()
