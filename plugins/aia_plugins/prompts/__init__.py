"""Prompt files, and what can be put into a message."""
