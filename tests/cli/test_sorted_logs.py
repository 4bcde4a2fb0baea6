"""A file that is sorted by outcome, action or feature teaches what it would in time order."""

import numpy as np
import pandas as pd
import pytest

import oraclecb as ocb
from oraclecb.readers import LogSource, _csv, _files

ROWS = 12_000


@pytest.fixture
def frame(rng, monkeypatch):
    """The action x is clicked 30% of the time, and the others 10%. Its file has some 30 pieces."""
    monkeypatch.setattr(_files, "BLOCK_SIZE", 1 << 13)
    monkeypatch.setattr(_csv, "_BLOCK_SIZE_A_COLUMN", 0)
    x, played = rng.integers(1, 4, size=(2, ROWS))
    clicks = rng.random(ROWS) < np.where(x == played, 0.3, 0.1)
    columns = {"x": [f"s{each}" for each in x], "action": played, "probability": 0.333}
    return pd.DataFrame({**columns, "reward": 1 * clicks, "day": np.arange(ROWS) * 3 // ROWS})


def assert_trains_well(shell):
    assert shell.json("train", "log", "-o", "model.ocb")["rounds"] == ROWS
    rates = 1 - ocb.load("model.ocb").expected_losses([{"x": f"s{x}"} for x in (1, 2, 3)])
    np.testing.assert_allclose(rates, 0.1 + 0.2 * np.eye(3), atol=0.07)


@pytest.mark.parametrize(
    "by", ["reward", "action", "x", "action reward", "day reward", "day action", "x reward"]
)
@pytest.mark.parametrize("kind", ["csv", "vw"])
def test_train(shell, frame, by, kind):
    rows = frame.sort_values(by.split(), kind="stable").drop(columns="day")
    if kind == "csv":
        rows.to_csv("log", index=False)
    else:
        with open("log", "w") as file:
            file.writelines(f"{a}:{1 - r}:{p} | x:{x}\n" for x, a, p, r in rows.values)
    assert_trains_well(shell)


def test_the_pieces_stay_small_and_the_days_in_their_order(frame, tmp_path):
    frame["day"] += 20260301
    frame.sort_values(["day", "reward"]).to_csv(tmp_path / "log", index_label="n")
    pieces = LogSource(tmp_path / "log").feed(lambda logs, _: list(logs))
    days = [set(piece.contexts.columns["day"]) for piece in pieces]
    assert days == sorted(days, key=min)
    assert set(map(len, days)) == {1}
    assert max(map(len, pieces)) < ROWS / 3
    assert all(0.1 < piece.reward.mean() < 0.25 for piece in pieces)
    assert sorted(ocb.Log.concat(pieces).contexts.columns["n"]) == list(range(ROWS))


@pytest.mark.parametrize("rate", [0.3, 0.0003])
def test_a_real_stream_keeps_its_order_and_is_learned_once(frame, tmp_path, rng, rate):
    """Its logger has one favourite after another, and seldom explores."""
    frame["action"] = np.where(rng.random(ROWS) < 0.01, frame["action"], 1 + frame["day"])
    frame["reward"] = 1 * (rng.random(ROWS) < rate)
    frame.to_csv(tmp_path / "log", index_label="n")
    calls = []
    LogSource(tmp_path / "log", actions=[1, 2, 3]).feed(lambda logs, _: calls.append(list(logs)))
    [pieces] = calls
    assert ocb.Log.concat(pieces).contexts.columns["n"].tolist() == list(range(ROWS))


def test_evaluate_holds_out_a_fair_sample(shell, frame):
    frame.sort_values("reward").to_csv("log", index=False)
    result = shell.json("evaluate", "log", "--oracle", "ridge")
    assert result["logging_policy"]["value"] == pytest.approx(frame["reward"].mean(), abs=0.02)
    assert result["policies"][0]["verdict"] == "better"
    assert "at random" in shell.errors


def test_train_on_outcomes_in_order_of_arrival(shell, frame):
    arrival = np.arange(ROWS) + 2000 * (frame["reward"] == 0)
    frame.iloc[np.argsort(arrival, kind="stable")].drop(columns="day").to_csv("log", index=False)
    assert_trains_well(shell)


def test_a_file_with_the_newest_first_is_turned_round(frame, tmp_path):
    frame["sent"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(ROWS), "min")
    frame[::-1].drop(columns="day").to_csv(tmp_path / "log", index_label="n")
    log = ocb.Log.concat(LogSource(tmp_path / "log", ignore=["n"]).feed(lambda logs, _: list(logs)))
    assert log.reward.tolist() == frame["reward"].tolist()
