import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import oraclecb as ocb
from oraclecb import plots

pyplot.switch_backend("agg")  # on Windows the default opens windows

AWKWARD = [r"$\nonsense{$", "_hidden", "a\nb"]
SHOWN = [r"$\nonsense{$", "_hidden", "a b"]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def play(rounds=500, seed=0, actions=3):
    labels = np.arange(rounds) % actions
    learner = ocb.SquareCB(actions, ocb.oracles.SGD(), seed=seed)
    return ocb.simulate(learner, labels[:, None] * 1.0, labels=labels)


def estimate(value, method="dr"):
    return ocb.Estimate(value, value - 0.1, value + 0.2, 10, method, 0.95, 100, 0)


def rendered(ax, texts):
    ax.figure.savefig(io.BytesIO(), dpi=30)
    return [text.get_text() for text in texts]


def test_a_curve_is_the_mean_over_seeds_and_its_band_their_range(ax):
    runs = [play(seed=seed) for seed in range(3)]
    assert plots.learning_curves(runs, ax) is ax
    finals = [run.mean_loss for run in runs]
    assert ax.lines[0].get_xydata()[-1] == pytest.approx([500, np.mean(finals)])
    band = ax.collections[0].get_paths()[0].vertices
    assert sorted(set(band[band[:, 0] == 500, 1])) == pytest.approx([min(finals), max(finals)])


def test_a_long_run_is_thinned_on_a_figure_of_its_own():
    ax = plots.learning_curves(play(100_000))
    pyplot.close(ax.figure)
    assert len(ax.lines[0].get_xdata()) <= 400
    assert not ax.collections


def test_learners_names_stay_text(ax):
    plots.learning_curves(dict.fromkeys(AWKWARD, play()), ax)
    assert rendered(ax, ax.get_legend().get_texts()) == SHOWN


def test_shares_follow_the_plays(ax):
    log = ocb.Log(None, ["a"] * 50 + ["a", 7] * 25, loss=np.zeros(100))
    corners = plots.action_shares(log, ax, windows=2).collections[0].get_paths()[0].vertices
    assert {(0, 1), (50, 1), (50, 0.5), (100, 0.5)} <= set(map(tuple, corners))


def test_rare_actions_are_pooled_and_ids_stay_text(ax):
    played = AWKWARD * 5 + [f"rare {at}" for at in range(100)]
    plots.action_shares(ocb.Log(None, played, loss=np.zeros(len(played))), ax)
    names = rendered(ax, ax.get_legend().get_texts())[::-1]
    assert (names[:3], names[9:]) == (SHOWN, ["94 others"])


def test_estimates_show_their_intervals_and_their_bias(ax):
    named = {AWKWARD[0]: estimate(0.5), "model": estimate(0.3, "dm")}
    assert plots.estimates(named, ax, reference=0.4) is ax
    ends = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(ends, [[0.4, 0.7], [0.2, 0.5]])
    assert rendered(ax, ax.get_yticklabels()) == [SHOWN[0], "model (biased)"]


@pytest.mark.parametrize(
    ("plot", "given", "message"),
    [
        (plots.learning_curves, {}, "empty"),
        (plots.learning_curves, [play(5), play(6)], "one length"),
        (plots.learning_curves, [0.5], "results of simulate"),
        (plots.action_shares, play(0), "no rounds"),
        (plots.action_shares, [1], "Run or a Log"),
        (plots.estimates, {}, "empty"),
        (plots.estimates, {"a": 1.0}, "to estimates"),
    ],
)
def test_bad_input_is_refused(ax, plot, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plot(given, ax)
