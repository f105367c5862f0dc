"""Which models there are, and the ways to reach them."""
