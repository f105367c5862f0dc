"""The `aia` command's first step. It stands outside the package, to run before that is imported."""

import signal


def main() -> None:
    # Until the run begins there is nothing to tidy up, and Python's own handler would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from aia.command import cli

    cli.main()
