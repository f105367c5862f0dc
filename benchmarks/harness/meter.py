"""Run a command and write what it cost to a file: `python -IS meter.py FILE COMMAND...`.

A child's peak memory starts from its parent's, so the parent has to be as small as this.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.perf_counter() - started
megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
with open(sys.argv[1], "w") as report:
    print(wall, usage.ru_utime + usage.ru_stime, megabytes, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
