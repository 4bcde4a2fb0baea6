"""The commands on public data."""

import pytest


@pytest.mark.parametrize(
    ("name", "label", "actions", "most"),
    [("letter", "lettr", 26, 0.7), ("adult", "income", 2, 0.2)],
)
def test_labelled_tables(shell, data, name, label, actions, most):
    options = "--label", label, "--oracle", "ridge", "--seeds", 1
    result = shell.json("simulate", data / f"{name}.csv", *options)
    assert result["actions"] == actions
    assert result["learners"][0]["mean_loss"] < most


def test_a_few_clicks_give_no_verdict(shell, data):
    result = shell.json("evaluate", data / "obd/men_random.csv.gz", "--oracle", "sgd")
    assert (result["outcome"], result["evaluated_on"]) == ("reward", 5000)
    assert result["policies"][0]["verdict"] == "unclear"


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("obd/men_bts.csv.gz", 10_000),
        ("vw/rcv1_raw_cb_small.vw", 1000),
        ("vw/cb_load.dat", 113),
        ("vw/dsjson_cb.json", 23),
    ],
)
def test_from_a_log_to_predictions(shell, data, name, events):
    log = data / name
    assert shell.json("train", log, "-o", "model.ocb", "--oracle", "sgd")["events"] == events
    assert "--allow-seen" in shell.refusal("evaluate", log, "--model", "model.ocb")
    assert shell("predict", "model.ocb", log).count("\n") == 1 + events
