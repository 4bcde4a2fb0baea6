"""One file of C++ and one of Python know the operating system."""

import re
from pathlib import Path

import pytest

import oraclecb as ocb
from tests.helpers import ROOT

PARTICULAR_IN_CPP = re.compile(
    r"""\b(_WIN32|_WIN64|_MSC_VER|__MINGW\w+|__APPLE__|__linux__|__unix__|_LIBCPP_VERSION|M_PI)\b
    | \#include\ <(?!(stddef|stdint|cpuid|immintrin|arm_neon)\.h)[^>]*\.h>
    | "/(dev|proc|sys)/
    # It has 32 bits on Windows.
    | (?<!long\ )\blong\b(?!\ long)""",
    re.VERBOSE,
)
PARTICULAR_IN_PYTHON = re.compile(
    r"""\b(sys\.platform|os\.name|os\.(p(read|write)|fork|register_at_fork|sched_\w+|get[ug]id))\b
    | \b(import|from)\ (fcntl|msvcrt|platform|posix|pwd|resource|termios|winreg)\b
    | "/(dev|proc|sys|tmp)/""",
    re.VERBOSE,
)


def files_that_match(pattern, paths, comment):
    return {
        path.name for path in paths if pattern.search(re.sub(comment, "", path.read_text("utf-8")))
    }


@pytest.mark.skipif(not (ROOT / "csrc").is_dir(), reason="needs the source tree")
def test_in_cpp():
    paths = (ROOT / "csrc").rglob("*.?pp")
    assert files_that_match(PARTICULAR_IN_CPP, paths, r'//.*|"[^"\n]* [^"\n]*"') == {"system.cpp"}


def test_in_python():
    paths = [*Path(ocb.__file__).parent.rglob("*.py"), *ROOT.glob("src/oraclecb/_bindings/*.pxi")]
    assert files_that_match(PARTICULAR_IN_PYTHON, paths, "#.*") == {"_platform.py"}
