import os
import sys
from pathlib import Path

import numpy as np
import pytest

import oraclecb as ocb
from oraclecb import read_log
from tests.helpers import output_of


def test_the_model_is_the_one_that_the_library_learns(model):
    log = read_log("log.csv")
    expected = ocb.SquareCB(log.actions, ocb.oracles.Ridge())
    expected.learn_log(log)
    found = ocb.load(model).probabilities(log.contexts)
    np.testing.assert_array_equal(found, expected.probabilities(log.contexts))


def test_bounds_are_found_or_given(shell, write_log):
    train = "train", write_log(scale=-7), "-o", "model.ocb"
    assert "--bounds -7 0" in shell(*train)
    assert "first pass" not in shell(*train, "--bounds", -10, 5)
    assert ocb.load("model.ocb").bounds == (-10, 5)


def test_continuing(shell, model, write_log):
    result = shell.json("train", write_log("later.csv", 100), "--model", model, "-o", "next.ocb")
    assert (result["events"], result["rounds"]) == (100, 700)
    assert result["columns"] == {"x": "numbers", "city": "text"}
    assert ocb.load("next.ocb").rounds == 700


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o log.csv", "also an input"),
        ("-o link", "also an input"),
        ("-o model.ocb --model model.ocb", "also an input"),
        ("-o .", "not a regular file"),
        ("-o model.ocb --bounds 0 0.5", "within (0.0, 0.5)"),
        ("-o new --bounds 1 0", "low < high"),
        ("-o new --reward nothing", "nothing"),
        ("-o new --learner linucb --learner falcon", "one --learner"),
        ("-o new --model model.ocb --oracle sgd", "its own learner"),
        ("-o new --model model.ocb --bounds 0 2", "cannot change"),
        ("-o new --model model.ocb --ignore city", "lacks columns"),
        ("-o new --model log.csv", "not an oraclecb model"),
    ],
)
def test_refusals(shell, model, options, message):
    # On Windows a symbolic link takes a privilege.
    (os.link if os.name == "nt" else os.symlink)("log.csv", "link")
    assert message in shell.refusal("train", "log.csv", *options.split())


def test_a_late_bad_line_leaves_the_old_model(shell, model):
    Path("log.vw").write_text("1:0:0.5 | a b c\n" * 200_000 + "1:x:0.5 | a\n")
    message = shell.refusal("train", "log.vw", "-o", model, "--oracle=sgd", "--bounds", 0, 1)
    assert "200001" in message.replace(",", "")


def test_a_message_cannot_steer_the_terminal(shell):
    message = shell.refusal("train", "\x1b[2J\n.csv", "-o", "model.ocb")
    assert "\x1b" not in message
    assert r"\x1b[2J\n.csv" in message


def test_a_terminal_gets_a_bar(shell, write_log, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert shell.json("train", write_log(), "-o", "model.ocb")["events"] == 600
    assert "600 of 600" in shell.errors


def test_training_loads_no_optional_package(tmp_path):
    (tmp_path / "log.vw").write_text("1:0:0.5 | a\n2:1:0.5 | b\n")
    script = """
import sys
from oraclecb.cli import main
assert main(["train", "log.vw", "-o", "model.ocb"]) == 0
print({"rich", "matplotlib", "sklearn", "pyarrow", "pandas"} & set(sys.modules))
"""
    assert output_of("-c", script, cwd=tmp_path).endswith("set()\n")


def test_a_continued_model_is_reported_by_its_public_name(shell, write_log):
    shell("train", write_log(), "-o", "first.ocb", "--learner", "epsilon-greedy:sgd")
    result = shell.json("train", "log.csv", "--model", "first.ocb", "-o", "next.ocb")
    assert result["learner"] == "EpsilonGreedy"


def test_a_continued_model_keeps_its_spelling_of_the_columns(shell, model):
    Path("upper.csv").write_text(Path("log.csv").read_text().replace("x,city", "X,City", 1))
    for log in "log", "upper":
        shell("train", f"{log}.csv", "--model", model, "-o", f"{log}.ocb")
    assert Path("upper.ocb").read_bytes() == Path("log.ocb").read_bytes()


def test_it_names_the_columns_that_it_chose(shell, model):
    roles = "action 'action'; probability 'probability'; reward 'reward'; features 'x', 'city'"
    assert roles in shell("train", "log.csv", "-o", "new.ocb")
    assert roles in shell("evaluate", "log.csv", "--oracle", "sgd")
    assert "label 'action'" in shell("simulate", "log.csv", "--label", "action", "--seeds", 1)
    shell("predict", model, "log.csv")
    assert "features 'x', 'city'" in shell.errors


def test_several_inputs_are_one_log(shell, write_log):
    os.mkdir("days")
    logs = write_log("days/1.csv", 50), write_log("days/2.csv", 30, ("left", "up"), scale=3)
    for inputs in logs, ["days"]:
        result = shell.json("train", *inputs, "-o", "model.ocb")
        assert (result["events"], result["actions"], result["bounds"]) == (80, 3, [0, 3])
        assert shell("predict", "model.ocb", *inputs).count("\n") == 81
    assert "also an input" in shell.refusal("train", "days", "-o", "days/1.csv")


def test_a_continued_model_gets_a_new_action(shell, model):
    shell("train", "log.csv", "--model", model, "--actions", "left,right,up", "-o", "next.ocb")
    learner, users = ocb.load("next.ocb"), [{"x": -0.8, "city": "Oslo"}, {"x": 0.8, "city": "Oslo"}]
    assert learner.rounds == 1200
    assert learner.predict(users).tolist() == ["left", "right"]
    assert learner.probabilities(users)[:, 2].min() > 0


def test_malformed_lines_are_left_out_on_request(shell, write_log):
    with open(write_log(), "a") as file:
        file.write("1,Oslo\n")
    result = shell.json("train", "log.csv", "-o", "model.ocb", "--on-error", "skip")
    assert (result["events"], result["skipped"]) == (600, 1)
