"""The chat itself, and managing its plugins."""
