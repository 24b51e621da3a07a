"""Set the clock and the host name of every Python process that has this directory on PYTHONPATH."""

import os
import socket
import sys
import time

sys.modules["pytest"] = None  # time_machine would import pytest, which slows the start of every process
import time_machine  # noqa: E402

del sys.modules["pytest"]

time_machine.travel(time.time() + float(os.environ["CLOCK_OFFSET_SECONDS"]), tick=True).start()
time.time()  # time_machine starts to tick at the first call

socket.gethostname = lambda: "host.example"  # broker messages and heartbeats store it
