import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest

from oraclecb.cli import main

# Before any test changes the folder.
DATA = Path(os.environ.get("ORACLECB_DATA", "")).absolute()


class Shell:
    """Runs commands in this process."""

    def __init__(self, capsys):
        self._capsys, self.errors = capsys, ""

    def _finish(self, arguments, expected):
        status = main([str(each) for each in arguments])
        output, self.errors = self._capsys.readouterr()
        assert status == expected, output + self.errors
        return output

    def __call__(self, *arguments):
        return self._finish(arguments, 0)

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def refusal(self, *arguments):
        """The one-line message. Nothing else was printed, and no file changed."""
        before = _files()
        assert self._finish(arguments, 1) == ""
        assert self.errors.startswith("oraclecb: ")
        assert self.errors.count("\n") == 1
        assert _files() == before
        return self.errors


def _files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)


@pytest.fixture
def write_csv(tmp_path):
    def write(name, **columns):
        with open(tmp_path / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return name

    return write


@pytest.fixture
def write_log(write_csv, rng):
    """Uniform play, where the first action is right for x < 0 and the second otherwise."""

    def write(name="log.csv", rows=600, actions=("left", "right"), outcome="reward", scale=1):
        x, played = (
            rng.choice([-1, 1], rows) * rng.uniform(0.5, 1, rows),
            rng.integers(2, size=rows),
        )
        won = played == (x > 0)
        return write_csv(
            name,
            x=x,
            city=rng.choice(["Oslo", "Lima"], rows),
            action=np.array(actions)[played],
            probability=[0.5] * rows,
            **{outcome: scale * (won if outcome == "reward" else ~won)},
        )

    return write


@pytest.fixture
def model(shell, write_log):
    """Trained on log.csv."""
    shell("train", write_log(), "-o", "model.ocb", "--oracle", "ridge")
    return "model.ocb"


@pytest.fixture
def data():
    if not os.environ.get("ORACLECB_DATA"):
        pytest.skip("needs ORACLECB_DATA")
    return DATA
