"""Ways to reach a model. Each is a plugin."""
