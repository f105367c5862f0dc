"""Telling this machine from the others."""


def is_this_machine(host: str) -> bool:
    """Whether a host name is the loopback, whose traffic must never go through a proxy."""
    numeric = host.replace(".", "").isdigit()
    return host in ("localhost", "::1", "0.0.0.0") or (numeric and host.startswith("127."))
