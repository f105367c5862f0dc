"""Telling this machine from the others."""

from ipaddress import ip_address


def is_this_machine(host: str) -> bool:
    """Whether a host name is the loopback, whose traffic must never go through a proxy."""
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
