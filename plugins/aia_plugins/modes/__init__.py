"""Ways to handle a message with several robots. Each file is a plugin."""
