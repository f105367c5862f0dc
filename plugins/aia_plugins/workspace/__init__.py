"""Working in a folder: reading, editing and running, and letting a check pick the best attempt."""
