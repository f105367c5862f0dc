"""Who the robots are, and how to address them."""
