import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import oraclecb as ocb
from tests.helpers import PATIENCE


@pytest.fixture
def contexts(write_csv):
    return write_csv("contexts.csv", city=["Oslo", "Lima"], x=[-0.9, 0.9], ticket=["t1", "t2"])


def json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_greedy_actions_go_to_standard_output_or_a_file(shell, model, contexts):
    expected = "action,probability\nleft,1.0\nright,1.0\n"
    assert shell("predict", model, contexts, "--greedy") == expected
    assert shell("predict", model, contexts, "--greedy", "-o", "out.csv") == ""
    assert Path("out.csv").read_text() == expected


def test_probabilities_are_the_models_on_its_own_columns(shell, model, contexts):
    lines = json_lines(shell("predict", model, contexts, "--json"))
    rows = [{"city": "Oslo", "x": -0.9}, {"city": "Lima", "x": 0.9}]
    assert [line["probabilities"] for line in lines] == ocb.load(model).probabilities(rows).tolist()
    for line in lines:
        assert line["probability"] == line["probabilities"][line["actions"].index(line["action"])]


def test_draws_follow_the_probabilities_and_the_seed(shell, write_log, write_csv):
    shell("train", write_log(rows=8), "-o", "model.ocb", "--learner", "epsilon-greedy:sgd")
    predict = "predict", "model.ocb", write_csv("same.csv", x=[1] * 3000, city=["Oslo"] * 3000)
    lines = json_lines(shell(*predict, "--json", "--seed", 1))
    share = np.mean([line["action"] == "left" for line in lines])
    assert share == pytest.approx(lines[0]["probabilities"][0], abs=0.03)
    assert shell(*predict, "--seed", 1) == shell(*predict, "--seed", 1) != shell(*predict)


def test_contexts_without_the_models_columns_are_refused(shell, model, write_csv):
    contexts = write_csv("contexts.csv", x=[1, 2], town=["Oslo", "Lima"])
    assert "no column 'city'" in shell.refusal("predict", model, contexts, "-o", "out.csv")
    contexts = write_csv("contexts.csv", y=[1, 2], city=["Oslo", "Lima"])
    assert "no column 'x'" in shell.refusal("predict", model, contexts, "-o", "out.csv")


def test_text_in_place_of_numbers_is_refused(shell, model, write_csv):
    contexts = write_csv("contexts.csv", x=["low", "high"], city=["Oslo", "Lima"])
    assert "'x' holds text" in shell.refusal("predict", model, contexts)


def test_a_copy_of_the_model_file_knows_its_columns(shell, model, write_csv):
    Path("copy").write_bytes(Path(model).read_bytes())
    contexts = write_csv("contexts.csv", y=[1, 2], city=["Oslo", "Lima"])
    assert "no column 'x'" in shell.refusal("predict", "copy", contexts)


def test_a_model_from_python_has_no_list_of_columns(shell, model, write_csv):
    ocb.SquareCB(3).save(model)
    assert shell("predict", model, write_csv("other.csv", y=[1], z=[2])).count("\n") == 2
    assert "columns not checked" in shell.errors


def test_ids_stay_text_in_csv_and_exact_in_json(shell, write_log, contexts):
    ids = "=1+1", "\x1b[2J"
    shell("train", write_log(actions=ids), "-o", "model.ocb")
    predict = "predict", "model.ocb", contexts, "--greedy"
    assert shell(*predict).splitlines()[1:] == ["'=1+1,1.0", r"\x1b[2J,1.0"]
    assert tuple(line["action"] for line in json_lines(shell(*predict, "--json"))) == ids


def test_unlabelled_lines_choose_among_all_the_models_actions(shell):
    Path("log.vw").write_text("1:1:0.3 | a\n2:1:0.3 | a\n3:0:0.3 | a\n" * 50)
    Path("new.vw").write_text("| a\n1 2 | a\n")
    shell("train", "log.vw", "-o", "model.ocb")
    free, limited = json_lines(shell("predict", "model.ocb", "new.vw", "--greedy", "--json"))
    assert (free["action"], limited["probabilities"][2:]) == (3, [0])


def test_each_event_may_bring_its_own_actions(shell):
    Path("log.vw").write_text("0:0:0.5 | good\n| bad\n\n| good\n0:1:0.5 | bad\n\n" * 50)
    Path("new.vw").write_text("shared | a\n| bad\n| bad\n| good\n\nshared | a\n| good\n| bad\n")
    shell("train", "log.vw", "-o", "model.ocb")
    lines = json_lines(shell("predict", "model.ocb", "new.vw", "--greedy", "--json"))
    assert [line["probabilities"] for line in lines] == [[0, 0, 1], [1, 0]]


def test_refusals(shell, model, contexts):
    assert "also an input" in shell.refusal("predict", model, contexts, "-o", contexts)
    ocb.oracles.SGD().save("oracle.ocb")
    assert "not a learner" in shell.refusal("predict", "oracle.ocb", contexts)


def test_a_closed_pipe_is_quiet(model, contexts):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "oraclecb", "predict", model, contexts]
    finished = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=PATIENCE)
    os.close(writer)
    assert (finished.returncode, finished.stderr) == (141, b"")


@pytest.mark.parametrize("actions", [(1, 2), (101, 307)])
def test_only_ids_that_the_log_played_are_predicted(shell, write_log, contexts, actions):
    shell("train", write_log(actions=actions), "-o", "model.ocb")
    lines = json_lines(shell("predict", "model.ocb", contexts, "--greedy", "--json"))
    assert [line["action"] for line in lines] == lines[0]["actions"] == list(actions)


def test_a_row_of_empty_cells_cannot_shift_the_answers(shell, model):
    Path("gap.csv").write_text("x,city\n1,Oslo\n,\n-1,Lima\n")
    assert "line 3 has only empty cells" in shell.refusal("predict", model, "gap.csv")
    Path("blank.csv").write_text("x,city\n1,Oslo\n\n-1,Lima\n,\n")
    assert shell("predict", model, "blank.csv", "--greedy").count("\n") == 3


def test_categories_stay_text_in_a_file_where_they_look_like_numbers(shell, write_csv, rng):
    codes, (at, played) = np.array(["02139", "10001", "94105"]), rng.integers(3, size=(2, 600))
    log = write_csv("log.csv", zip=codes[at], action=played, reward=1 * (at == played))
    shell("train", log, "-o", "model.ocb")
    answers = shell("predict", "model.ocb", write_csv("new.csv", zip=codes[1:]), "--greedy")
    assert answers == "action,probability\n1,1.0\n2,1.0\n"


def test_trees_learn_from_numeric_columns_in_any_order(shell, write_csv, rng):
    (x, y), played = rng.normal(size=(2, 600)), rng.integers(2, size=600)
    reward = 1 * (played == (x > 0))
    log = write_csv("log.csv", x=x, y=y, action=played, probability=[0.5] * 600, reward=reward)
    shell("train", log, "-o", "model.ocb", "--learner", "ilovetoconbandits")
    answers = shell("predict", "model.ocb", write_csv("new.csv", y=[1, -1], x=[-1, 1]), "--greedy")
    assert answers == "action,probability\n0,1.0\n1,1.0\n"
    [row] = shell.json("evaluate", log, "--learner", "ilovetoconbandits", "--greedy")["policies"]
    assert row["estimate"]["value"] > 0.9


def test_column_names_may_come_in_another_case(shell, model, contexts, write_csv):
    upper = write_csv("upper.csv", City=["Oslo", "Lima"], X=[-0.9, 0.9])
    answers = (shell("predict", model, each, "--json", "--seed", 0) for each in (upper, contexts))
    assert next(answers) == next(answers)


def test_an_infinite_feature_is_located(shell, model, write_csv):
    contexts = write_csv("contexts.csv", city=["Oslo"] * 40_001, x=[0.5] * 40_000 + ["inf"])
    assert "line 40002" in shell.refusal("predict", model, contexts, "-o", "out.csv")


def test_a_blank_line_in_a_lone_column_cannot_shift_the_answers(shell, write_csv):
    shell("train", write_csv("log.csv", x=[1, 2], action=[0, 1], loss=[0, 1]), "-o", "one.ocb")
    Path("rows.csv").write_text("x\n1\n\n3\n4\n")
    assert "line 3" in shell.refusal("predict", "one.ocb", "rows.csv")


def test_probabilities_are_written_as_python_writes_them(rng):
    edges = [0, 1, 0.5, 1e-4, np.nextafter(1e-4, 0), 1e-5, 5e-324, 1e-100, 1 - 2**-53]
    rows = np.array([*edges, *rng.random(300), *10 ** rng.uniform(-30, 0, 300)]).reshape(-1, 3)
    sizes = rng.integers(1, 4, len(rows)).tolist()
    expected = [repr(row[:size])[1:-1] for row, size in zip(rows.tolist(), sizes, strict=True)]
    assert ocb._core.probability_texts(rows, sizes) == expected
