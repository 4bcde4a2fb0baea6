"""Caps on this process, which turn a huge allocation or a hang into a failure. Linux only."""

import contextlib
import signal
import sys
from pathlib import Path

import pytest

from tests.helpers import MEGABYTE, SANITIZED

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")


@contextlib.contextmanager
def capped(megabytes, seconds):
    """More address space than this raises MemoryError, and more CPU time kills the process."""
    import resource  # Windows has none

    before = resource.getrlimit(resource.RLIMIT_AS)
    if not SANITIZED:
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * MEGABYTE, before[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds * (10 if SANITIZED else 1))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, before)
