"""What the engine runs on."""

import os
import sys

import numpy as np

from oraclecb import _core, _platform
from oraclecb._settings import integer

__version__ = "0.1.0"


def set_threads(count: int) -> None:
    """Let batches, estimates and scans use up to `count` threads. Results never change.

    The default is ORACLECB_THREADS, or else the cores that this process may use.
    """
    _core.set_threads(min(integer("the thread count", count, 1), _core.MOST_THREADS))


def show_config() -> None:
    """Print the versions, the SIMD path and the thread count in use."""
    print(f"oraclecb {__version__}, Python {sys.version.split()[0]}, NumPy {np.__version__}")
    print(f"SIMD path: {_core.simd_path()} (this CPU offers {', '.join(_core.simd_paths())})")
    print(f"Threads: {_core.threads()}")


def get_include() -> str:
    """The directory of oraclecb.h, for compiled callers."""
    return os.path.join(os.path.dirname(__file__), "include")


def _default_threads() -> int:
    if given := os.environ.get("ORACLECB_THREADS", "").strip():
        if not given.isdecimal() or int(given) < 1:
            raise ValueError(f"ORACLECB_THREADS must be a positive integer, not {given!r}")
        return int(given)
    return _platform.usable_cores()


set_threads(_default_threads())
