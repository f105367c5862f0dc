"""One message from start to end: line, turn, robot, request."""
