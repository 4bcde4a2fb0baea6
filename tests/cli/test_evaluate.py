import sys
from pathlib import Path

import pytest

from oraclecb import read_log


@pytest.mark.parametrize("method", ["dr", "ips", "snips"])
@pytest.mark.parametrize(("outcome", "best"), [("reward", 1), ("loss", 0)])
def test_a_learner_is_scored_on_the_later_rows(shell, write_log, outcome, best, method):
    path = write_log(outcome=outcome)
    result = shell.json("evaluate", path, "--holdout", 0.75, "--greedy", "--method", method)
    assert (result["trained_on"], result["evaluated_on"]) == (150, 450)
    later = getattr(read_log(path), outcome)[150:]
    assert result["logging_policy"]["value"] == pytest.approx(later.mean())
    (policy,) = result["policies"]
    assert policy["estimate"]["value"] == pytest.approx(best, abs=0.15)
    assert policy["difference"]["value"] == pytest.approx(best - 0.5, abs=0.15)
    assert policy["verdict"] == "better"


def test_verdicts(shell, model, write_log):
    def output(log, *options):
        return shell("evaluate", log, "--model", model, *options)

    assert "model.ocb would have done better" in output(write_log("same.csv"))
    assert "would have done worse" in output(write_log("swapped.csv", actions=("right", "left")))
    assert "cannot tell" in output(write_log("short.csv", rows=5))
    assert "No verdict" in output("same.csv", "--method", "dm")


@pytest.mark.parametrize("beside", [[], ["--learner", "linucb"]])
def test_a_model_is_not_scored_on_its_own_log(shell, model, beside):
    evaluate = "evaluate", "log.csv", "--model", model, *beside
    assert "--allow-seen" in shell.refusal(*evaluate)
    assert len(shell.json(*evaluate, "--allow-seen")["policies"]) == 1 + bool(beside)


@pytest.mark.skipif(sys.platform == "win32", reason="no file can have that name")
def test_names_stay_text_in_the_table_and_the_plot(shell, model, write_log):
    name = "[bold]$^$:smile:\x1b"
    Path(model).rename(name)
    output = shell("evaluate", write_log("later.csv"), "--model", name, "--plot", "plot.svg")
    assert output.count(r"[bold]$^$:smile:\x1b") == 2
    assert "[bold]$^$:smile:" in Path("plot.svg").read_text("utf-8")


def test_a_log_without_probabilities_gets_no_verdict(shell, write_csv):
    log = write_csv("log.csv", x=range(20), action=[0, 1] * 10, loss=[0, 1] * 10)
    assert "--method dm" in shell.refusal("evaluate", log)
    assert shell.json("evaluate", log, "--method", "dm")["policies"][0]["verdict"] == "biased"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--holdout 1", "between 0 and 1"),
        ("--holdout nan", "between 0 and 1"),
        ("--level 95", "level"),
        ("--model model.ocb --holdout 0.5", "goes with --learner"),
        ("--model model.ocb --ignore x", "lacks columns"),
        ("--model absent.ocb", "absent.ocb: No such file"),
    ],
)
def test_refusals(shell, model, options, message):
    assert message in shell.refusal("evaluate", "log.csv", *options.split())


def test_a_column_added_to_the_training_log_does_not_hide_it(shell, model, tmp_path):
    header, *rows = (tmp_path / "log.csv").read_text().splitlines()
    lines = [f"{header},colour", *(f"{row},red" for row in rows)]
    (tmp_path / "wider.csv").write_text("\n".join(lines))
    assert "--allow-seen" in shell.refusal("evaluate", "wider.csv", "--model", model)
