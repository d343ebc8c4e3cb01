"""Runs a command, and writes its exit status, wall time, CPU time and peak memory to standard output.

This is a process of its own because a child's peak memory starts at that of its parent.
Arguments: the file for the command's output, then the command.
"""

import os
import sys
import time

output, *command = sys.argv[1:]
redirect = (os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=[redirect]), 0)
seconds = time.perf_counter() - start
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
