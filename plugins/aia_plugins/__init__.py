"""The built-in plugins. Each has its own entry point, and imports only `aia`."""
