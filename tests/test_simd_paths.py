import pytest

import oraclecb as ocb
from oraclecb import _core
from tests.helpers import ROOT, output_of, python

# The rerun starts by checking that the path was really forced.
RERUN = """
import sys, pytest, oraclecb
assert oraclecb._core.simd_path() == sys.argv[1]
sys.exit(pytest.main(["-q", "-x", "-m", "simd", "-p", "no:cacheprovider", *sys.argv[2:]]))
"""


@pytest.mark.parametrize("path", [path for path in _core.simd_paths() if path != _core.simd_path()])
def test_the_marked_tests_pass_on_each_other_path(path):
    # Collecting the other files would take a fifth of the time.
    files = sorted(set((ROOT / "tests").rglob("test_*.py")) - {ROOT / "tests/test_simd_paths.py"})
    marked = [str(each) for each in files if b"mark.simd" in each.read_bytes()]
    assert " passed" in output_of("-c", RERUN, path, *marked, cwd=ROOT, ORACLECB_SIMD=path)


def test_the_widest_path_is_the_default():
    script = "from oraclecb import _core; print(_core.simd_path())"
    assert output_of("-c", script, ORACLECB_SIMD="").strip() == _core.simd_paths()[-1]


def test_an_unknown_path_fails_the_import_and_lists_the_choices():
    finished = python("-c", "import oraclecb", ORACLECB_SIMD="sse9")
    assert finished.returncode == 1
    for word in "ORACLECB_SIMD", "sse9", "baseline", "avx2", "avx512":
        assert word in finished.stderr.splitlines()[-1]


def test_show_config_names_the_path(capsys):
    ocb.show_config()
    assert f"SIMD path: {_core.simd_path()}" in capsys.readouterr().out
