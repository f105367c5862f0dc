"""Commands for the user's shell: one that a model proposes, and one typed in a chat."""
