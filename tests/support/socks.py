"""A SOCKS5 proxy that leads every connection to one server on loopback."""

import select
import socket
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer


def relay(client, server):
    """Passes bytes both ways, until either hangs up."""
    other = {client: server, server: client}
    while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
        other[ready].sendall(data)


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])  # the ways to sign in
        self.wfile.write(b"\x05\x00")
        self.server.hosts.append(self.rfile.read(self.rfile.read(5)[4]).decode())
        self.rfile.read(2)  # the port
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(("127.0.0.1", self.server.target)) as target:
            relay(self.connection, target)


@contextmanager
def socks_proxy(port):
    """Gives its address, and the list of the hosts that clients have asked for."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.daemon_threads = True
        proxy.target = port
        proxy.hosts = []
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        yield f"socks5://127.0.0.1:{proxy.server_address[1]}", proxy.hosts
        proxy.shutdown()
