"""What the workspace's plugins share."""
