"""Finding, loading and reloading plugins."""
