import os
import re
import tomllib
from importlib.resources import files
from pathlib import Path

import pytest

import oraclecb as ocb
from tests.helpers import ROOT, output_of, python


def test_the_version_is_the_one_in_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert ocb.__version__ == project["version"]


@pytest.mark.parametrize("name", ["py.typed", "_core.pyi"])
def test_type_information_ships(name):
    assert (files("oraclecb") / name).is_file()


def test_importing_loads_nothing_but_numpy_and_the_standard_library():
    script = """if True:
        import sys, numpy
        before = set(sys.modules)
        import oraclecb
        print(*{name.partition(".")[0] for name in set(sys.modules) - before}
              - sys.stdlib_module_names)
    """
    # Cython registers its runtime as modules.
    loaded = {name for name in output_of("-c", script).split() if "cython" not in name}
    assert loaded <= {"oraclecb", "numpy"}


def test_no_module_below_the_commands_imports_the_whole_package():
    """The import linter cannot tell this from an import of the compiled module."""
    whole = re.compile(r"^\s*(import oraclecb( as \w+)?$|from oraclecb import .*\b[A-Z])", re.M)
    package = Path(ocb.__file__).parent
    found = {path for path in package.rglob("*.py") if whole.search(path.read_text())}
    assert found - set(package.glob("cli/*.py")) == set()


def test_readers_evaluation_and_integrations_load_on_first_use():
    script = """if True:
        import sys, oraclecb
        loaded = {"oraclecb.readers", "oraclecb.evaluation"} & set(sys.modules)
        print(bool(loaded), oraclecb.Estimate.__name__, oraclecb.adapters.__name__)
    """
    assert output_of("-c", script).split() == ["False", "Estimate", "oraclecb.adapters"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_first_fork_is_silent():
    """A module that is imported during a fork would have only the later half of its hooks run."""
    finished = python("-c", "import os, oraclecb; os.wait() if os.fork() else os._exit(0)")
    assert (finished.returncode, finished.stderr) == (0, "")
