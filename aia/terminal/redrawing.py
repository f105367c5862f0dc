"""What is left of output that redraws its lines."""


def overwritten(output: str) -> str:
    """A command's output as a terminal leaves it: of a line that it redraws, the last version."""
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n"))
