VERSION = "0.1.0"

API_VERSION = 1
"""Rises when a change would break plugins. A plugin may state the one it needs as `AIA_API = 1`."""
