"""Steering a conversation, keeping it, and counting its cost."""
