"""The values of settings, in layers."""
