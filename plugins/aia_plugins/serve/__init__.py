"""AIA for other programs."""
