"""The terminal: the input line, answers as they stream, live lines and questions."""
