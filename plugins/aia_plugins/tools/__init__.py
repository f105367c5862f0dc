"""Tools for the robots."""
