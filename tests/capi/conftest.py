import importlib
import shutil
from pathlib import Path

import pytest

import oraclecb as ocb
from tests.helpers import python


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The modules of the package in caller/, by name."""
    folder = tmp_path_factory.mktemp("build") / "caller"
    shutil.copytree(Path(__file__).parent / "caller", folder)
    installed = str(Path(ocb.__file__).parent.parent)
    finished = python("setup.py", "build_ext", "--inplace", cwd=folder, PYTHONPATH=installed)
    if "Microsoft Visual C++ 14.0 or greater is required" in finished.stderr:
        pytest.skip("needs MSVC, which other packages use on Windows")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return {name: importlib.import_module(name) for name in ("in_c", "in_cython")}
