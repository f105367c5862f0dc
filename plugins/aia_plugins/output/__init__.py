"""Where answers go, and in what shape."""
