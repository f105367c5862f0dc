"""Helpers that know nothing of AIA."""
