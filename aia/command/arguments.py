"""The first message."""

from aia.kit.opening import Opening

__all__ = ["Opening"]
