import json
import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oraclecb as ocb
from oraclecb.cli import main
from tests.battery.cases import each_case
from tests.helpers import refused

NASTY = '</style><script>alert("x")</script>$a$\x1b[2J'


def shoppers(rng, rows, names=("email", "push")):
    """The best action depends on the plan alone, and the outcome on the age too."""
    frame = pd.DataFrame({"plan": rng.choice(["free", "paid"], rows), "age": rng.normal(size=rows)})
    frame = frame.assign(noise=rng.normal(size=rows), version=3)
    action = rng.integers(2, size=rows)
    chance = 0.2 + 0.4 * (action == (frame.plan == "paid")) + 0.1 * np.tanh(frame.age)
    columns = {"action": np.array(names)[action], "reward": rng.random(rows) < chance}
    return frame, columns | {"probability": 0.5}


def trained(contexts, columns, oracle=None):
    log = ocb.Log(contexts, **columns)
    bandit = ocb.SquareCB(log.actions, oracle, seed=0)
    bandit.learn_log(log)
    return bandit


def test_the_figures_are_the_learners_own(rng):
    bandit, (frame, columns) = trained(*shoppers(rng, 5000)), shoppers(rng, 1500)
    before, log = pickle.dumps(bandit), ocb.Log(frame, **columns)
    found = ocb.report(bandit, log)
    assert pickle.dumps(bandit) == before
    assert (found.rounds, found.outcome, found.learned_log) == (5000, "reward", False)
    for row in found.actions:
        place, own = bandit.actions.index(row["action"]), log.action == row["action"]
        assert row["traffic"] == pytest.approx(bandit.probabilities(frame)[:, place].mean())
        assert row["predicted"] == pytest.approx(1 - bandit.expected_losses(frame)[:, place].mean())
        assert row["logged_traffic"] == pytest.approx(own.mean())
        assert row["observed"] == pytest.approx(log.reward[own].mean())
    assert sum(row["low"] <= row["predicted"] <= row["high"] for row in found.calibration) >= 8
    first, *others = found.features
    assert (first["feature"], first["worth"]) == ("plan", pytest.approx(0.2, abs=0.03))
    assert max(row["decisions_changed"] for row in others) < 0.02
    assert (found.weights, found.changes, found.unknown_keys) == (bandit.oracle.weights, [], [])
    assert json.loads(found.to_json()) == found.to_dict()


@pytest.mark.parametrize("oracle", [None, ocb.oracles.Ridge(), ocb.oracles.SGD()], ids=repr)
def test_misspelt_keys_are_named_with_the_right_spelling(rng, oracle):
    def records(frame, age="age", plan="plan"):
        return [{"user": {age: a}, plan: p, "version": 3} for p, a in frame[["plan", "age"]].values]

    frame, columns = shoppers(rng, 3000)
    bandit, mixed = trained(records(frame), columns, oracle), records(frame)
    mixed[1000:1002] = records(frame[:2], "agee", "Plan")
    mixed[2999]["colour"] = "red"
    assert ocb.report(bandit, ocb.Log(mixed, **columns)).unknown_keys == [
        {"key": "user.agee", "events": 2, "similar": "user.age"},
        {"key": "Plan", "events": 2, "similar": "plan"},
        {"key": "colour", "events": 1, "similar": None},
    ]


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_columns_go_by_their_numbers(rng, form):
    contexts, action = rng.integers(2, size=(2000, 4)), rng.integers(2, size=2000)
    columns = {"action": action, "reward": action == contexts[:, 2]}
    if form == "sparse":
        contexts = sparse.hstack([contexts, sparse.csr_array((2000, 500))]).tocsr()
    first = ocb.report(trained(contexts, columns), ocb.Log(contexts, **columns)).features[0]
    assert (first["feature"], first["worth"]) == ("column 2", pytest.approx(0.5, abs=0.06))


def test_the_actions_own_features_are_weighed_too(rng):
    items = {a: {"price": rng.random(), "size": rng.random()} for a in range(200)}
    action = rng.integers(200, size=400)
    log = ocb.Log(None, action, reward=[items[a]["price"] for a in action], actions=items)
    bandit = ocb.SquareCB(items, ocb.oracles.Ridge())
    bandit.learn_log(log)
    assert ocb.report(bandit, log[:50]).features[0]["feature"] == "action.price"


def test_a_change_is_reported_without_a_log(rng):
    timely = 0
    for seed in range(20):
        bandit, contexts = ocb.SquareCB(3, seed=seed), rng.normal(size=(9000, 3))
        ocb.simulate(bandit, contexts, labels=(contexts.argmax(1) + (np.arange(9000) >= 3000)) % 3)
        found = ocb.report(bandit)
        timely += found.changes == [pytest.approx(3000, abs=200)]
        assert all(f"Detected at round {change:,}" in str(found) for change in found.changes[:1])
    # Now and then the old model recovers as fast as a new one, and is kept.
    assert timely >= 16


@each_case
def test_every_learner_has_a_report(case):
    learner = case.trained()
    log = ocb.Log.from_run(case.play(case.new(), 30, seed=5))
    assert sum(row["traffic"] for row in ocb.report(learner, log).actions) == pytest.approx(1)
    for found in ocb.report(learner), ocb.report(case.new(), log[:1]):
        assert json.loads(found.to_json())["learner"] in str(found)
        assert found.to_html().startswith("<!doctype html>")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.texts.append(data)


def test_users_text_stays_text(rng):
    frame, columns = shoppers(rng, 500, (NASTY, "push"))
    bandit = trained(frame.rename(columns={"plan": NASTY}), columns)
    found = ocb.report(bandit, ocb.Log(frame.assign(**{NASTY + "?": 1, NASTY: "paid"}), **columns))
    for html in found.to_html(), found._repr_html_():
        page = Page(html)
        assert {"svg", "circle", "table"} <= page.names
        assert page.names.isdisjoint(["script", "link", "src", "href"])
        assert page.texts.count(NASTY.replace("\x1b", "\\x1b")) == 3
    assert "\x1b" not in str(found)


def test_bad_arguments_are_refused(tmp_path):
    with refused("learner", error=TypeError):
        ocb.report("model.ocb")
    with refused("no events"):
        ocb.report(ocb.SquareCB(2), ocb.Log(None, [0], reward=1, weight=0))
    with refused("must end in"):
        ocb.report(ocb.SquareCB(2)).write(tmp_path / "report.pdf")


def test_the_command(rng, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame, columns = shoppers(rng, 1000)
    frame.assign(**columns).to_csv("log.csv", index=False)
    frame.assign(**columns).rename(columns={"age": "aeg"}).to_csv("later.csv", index=False)
    assert main(["train", "log.csv", "-o", "model.ocb", "--min-probability", "0.1"]) == 0
    assert main(["report", "model.ocb"]) == 0
    assert "min_probability=0.1) after 1000 rounds" in capsys.readouterr().out
    assert main(["report", "model.ocb", "later.csv", "--json", "-o", "report.html"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["unknown_keys"] == [{"key": "aeg", "events": 1000, "similar": "age"}]
    assert "aeg" in Page((tmp_path / "report.html").read_text("utf-8")).texts
    assert main(["report", "model.ocb", "log.csv", "-o", "log.csv"]) == 1
