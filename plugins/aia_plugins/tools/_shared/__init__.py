"""What the plugins for tools have in common."""
