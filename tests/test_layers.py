"""The engine's includes run one way, and each binding cimports what it uses."""

import re
from collections import Counter

import pytest

from tests.helpers import ROOT

LAYERS = [
    ["platform", "support"],
    ["kernels"],
    ["core"],
    ["features"],
    ["models"],
    ["oracles", "policies"],
    ["explore", "learners"],
    ["agent"],
    ["evaluation", "formats", "capi"],
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
PACKAGE = ROOT / "src" / "oraclecb"

pytestmark = pytest.mark.skipif(not (ROOT / "csrc").is_dir(), reason="needs the source tree")


def test_no_file_includes_a_higher_layer():
    upward = [
        f"{path.relative_to(ROOT)} includes {folder}/"
        for path in (ROOT / "csrc").rglob("*.?pp")
        for folder in re.findall(r'#include "(\w+)/', path.read_text())
        if DEPTH[folder] > DEPTH[path.relative_to(ROOT / "csrc").parts[0]]
    ]
    assert upward == []


def test_no_two_types_that_the_linker_sees_share_a_name():
    # It would keep one destructor for both, without a word, wherever that is not inlined.
    names = Counter()
    for path in (ROOT / "csrc").rglob("*.?pp"):
        shared = re.sub(r"(?ms)^namespace \{$.*?^\}  // namespace$", "", path.read_text())
        names.update(re.findall(r"(?m)^(?:struct|class|enum class) (\w+)(?: final)? [:{]", shared))
    assert names["Round"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_each_binding_cimports_the_declarations_that_it_uses():
    # Included files share a namespace, so the compiler would accept a name that another cimported.
    cimport = re.compile(r"^from oraclecb\._cpp\S+ cimport (\([^)]*\)|.*)", re.MULTILINE)
    texts = {path.name: path.read_text() for path in (PACKAGE / "_bindings").glob("*.pxi")}
    own = {name: {*re.findall(r"\w+", " ".join(cimport.findall(texts[name])))} for name in texts}
    declared = set().union(*own.values())
    assert "Round" in declared
    for name, text in texts.items():
        code = re.sub(r'"""[\s\S]*?"""|".*?"|#.*|\bdef \w+', "", text)
        assert "cdef extern" not in code, name
        assert {*re.findall(r"(?<![.\w])\w+", code)} & declared <= own[name], name
