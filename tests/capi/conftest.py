import importlib
import shutil
from pathlib import Path

import pytest

import oraclecb as ocb
from tests.helpers import output_of


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The modules of the package in caller/, by name."""
    folder = tmp_path_factory.mktemp("build") / "caller"
    shutil.copytree(Path(__file__).parent / "caller", folder)
    installed = str(Path(ocb.__file__).parent.parent)
    output_of("setup.py", "build_ext", "--inplace", cwd=folder, PYTHONPATH=installed)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return {name: importlib.import_module(name) for name in ("in_c", "in_cython")}
