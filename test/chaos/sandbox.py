"""Namespaces for a run. However it ends, the kernel ends its processes, mounts and links."""

import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
NEW_MOUNTS, NEW_PROCESSES, NEW_NETWORK = 0x20000, 0x20000000, 0x40000000
SET_PARENT_DEATH_SIGNAL = 1
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# In memory, and seen only from inside.
SCRATCH = Path("/run")


class Unavailable(Exception):
    pass


def command(*words, stdin=None):
    done = subprocess.run([str(word) for word in words], input=stdin, text=True,
                          capture_output=True, check=False)
    if done.returncode != 0:
        raise OSError(f"{' '.join(done.args)}: {done.stderr.strip()}")


def enter():
    """Returns in the first process of the new namespaces. The caller's exits as that one does."""
    if LIBC.unshare(NEW_MOUNTS | NEW_PROCESSES | NEW_NETWORK) != 0:
        raise Unavailable(f"cannot make namespaces: {os.strerror(ctypes.get_errno())}")
    if child := os.fork():
        for stop in STOPS:
            signal.signal(stop, lambda *_: os.kill(child, signal.SIGKILL))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        sys.exit(status if status >= 0 else "interrupted")
    LIBC.prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        command("mount", "--make-rprivate", "/")
        command("mount", "-t", "proc", "proc", "/proc")
        command("mount", "-t", "tmpfs", "scratch", SCRATCH)
    except OSError as error:
        raise Unavailable(error) from error
    if not os.access("/dev/loop-control", os.W_OK):
        raise Unavailable("cannot use loop devices")
