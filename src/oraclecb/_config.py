"""What the engine runs on."""

import sys

import numpy as np

from oraclecb import _core

__version__ = "0.1.0"


def show_config() -> None:
    """Print the versions and the SIMD path in use."""
    print(f"oraclecb {__version__}, Python {sys.version.split()[0]}, NumPy {np.__version__}")
    print(f"SIMD path: {_core.simd_path()} (this CPU offers {', '.join(_core.simd_paths())})")
