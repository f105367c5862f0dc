"""The user's own files: folders, documents and search."""
