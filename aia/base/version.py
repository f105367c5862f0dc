"""The versions of AIA and of its plugin API."""

VERSION = "0.3.0"

API_VERSION = 1
"""Rises when a change would break most plugins. A plugin may state the one it needs as `AIA_API = 1`."""
