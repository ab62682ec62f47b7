"""A program that runs a command, and prints its seconds, CPU seconds and peak resident bytes.

The command's output is discarded. A child's peak starts from its parent's, so the parent has to be
as small as this.
"""

import os
import sys
import time

assert sys.platform == "linux"

if __name__ == "__main__":
    discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.perf_counter()
    child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard)
    _, status, used = os.wait4(child, 0)
    peak = used.ru_maxrss * 1024
    print(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)
    sys.exit(os.waitstatus_to_exitcode(status))
