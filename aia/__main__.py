import os
import sys

from aia.command.cli import main

# `python -m` puts the current directory on the path, where plugins and libraries would then be found.
if not sys.flags.safe_path and os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
    del sys.path[0]
main()
