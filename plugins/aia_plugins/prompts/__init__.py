"""Prompt files, roles and skills, and what can be put into a message."""
