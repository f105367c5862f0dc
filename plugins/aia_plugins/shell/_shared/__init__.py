"""What the plugins of this group share."""
