"""The `aia` command's first step. It stands outside the package, to run before that is imported."""

import gc
import signal


def main() -> None:
    # Until the run begins there is nothing to tidy up, and Python's own handler would print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # starting makes many objects and no garbage; `process.begin_work` turns it back on
    from aia.command import cli

    cli.main()
