"""A module for each kind of document, whose `text` goes from its bytes to its text.

They run in a process of their own. A `ValueError` ends the sentence "Cannot read NAME: ...".
"""
