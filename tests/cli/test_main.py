import re
import sys

import pytest

import oraclecb as ocb
from oraclecb.cli import main
from tests.helpers import output_of


def mean_losses(output):
    rows = re.findall(r"^(\S.*?)\s+(\d\.\d{3})\b", output, re.MULTILINE)
    return {name: float(loss) for name, loss in rows}


def test_the_demo_runs_anywhere_and_every_learner_beats_uniform_play(tmp_path):
    output = output_of("-m", "oraclecb", "demo", cwd=tmp_path, COLUMNS="100")
    losses = mean_losses(output)
    assert "rounds a second" in output
    assert losses.pop("uniform play") == 0.9
    assert losses["SquareCB, Ridge"] < 0.4
    assert losses["SquareCB, SGD"] < 0.5
    assert max(losses.values()) < 0.9


def test_a_missing_extra_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sklearn.datasets", None)
    assert main(["demo"]) == 1
    assert "[cli]" in capsys.readouterr().err


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out.split() == ["oraclecb", ocb.__version__]


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["demo", "--seed", "x"]])
def test_misuse_prints_the_usage(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "usage: oraclecb" in capsys.readouterr().err
