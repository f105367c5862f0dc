"""The `aia` command: its flags, its one-shot run, and its chat."""
