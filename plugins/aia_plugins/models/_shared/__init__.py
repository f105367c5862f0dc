"""What the plugins of this group share: what each model takes, and how a request is adapted to that."""
