import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oraclecb as ocb
from tests.helpers import assert_distributions, assert_drawn_from, random_mask, refused
from tests.python_oracles import Echo, Fixed
from tests.reference import explore

LOSSES = np.array([0.2, 0.5, 0.9])
each_rule = pytest.mark.parametrize("rule", ["inverse_gap", "log_barrier"])


def fixed(**settings):
    return ocb.SquareCB(3, Fixed(LOSSES), seed=0, **settings)


@pytest.mark.simd
@pytest.mark.parametrize(
    ("rule", "expected"),
    [("inverse_gap", [11 / 15, 1 / 6, 1 / 10]), ("log_barrier", [0.660949, 0.221583, 0.117468])],
)
def test_worked_examples(rule, expected):
    assert_allclose(fixed(gamma=10, distribution=rule).choose().probabilities, expected, atol=5e-7)


@pytest.mark.simd
@each_rule
def test_distributions_match_the_reference(rng, rule):
    for actions in *range(1, 71), 1000:
        predictions, mask = rng.random((5, actions)).round(2), random_mask(rng, 5, actions)
        mask[0] = True
        gamma = 10 ** rng.uniform(-1, 5)
        bandit = ocb.SquareCB(actions, Echo(), gamma, distribution=rule)
        expected = explore.under_mask(getattr(explore, rule), predictions, gamma, mask)
        assert_allclose(bandit.probabilities(predictions, mask=mask), expected, rtol=1e-10)


@pytest.mark.simd
@pytest.mark.parametrize("actions", [2, 3, 10, 200])
def test_the_log_barrier_keeps_its_certificate(rng, actions):
    predictions = np.vstack([rng.random((30, actions)), rng.integers(2, size=(30, actions))])
    for gamma in 1e-3, 1, 10 * actions, 1e6, 1e300:
        bandit = ocb.SquareCB(actions, Echo(), gamma, distribution="log_barrier")
        p = bandit.probabilities(predictions)
        assert_distributions(p)
        assert (p > 0).all()
        values = ocb.kernels.certificate(p, predictions, gamma / 4)
        assert values.max() <= (actions - 1) / gamma + 1e-14


@pytest.mark.simd
@pytest.mark.parametrize("actions", [2, 3, 7, 8, 9, 33, 70])
def test_simulate_draws_with_the_probabilities_reported(rng, actions):
    bandit = ocb.SquareCB(actions, Fixed(rng.random(actions)), gamma=2 * actions, seed=0)
    [p] = bandit.probabilities([None])
    run = ocb.simulate(bandit, labels=np.zeros(20_000, int))
    assert_array_equal(run.probability, p[run.index])
    assert_drawn_from(np.broadcast_to(p, (len(run), actions)), run.index)


def test_gamma_as_a_function_of_the_round():
    bandit = fixed(gamma=lambda t: 10 * t)
    for t in 1, 2, 3:
        decision = bandit.choose()
        assert_allclose(decision.probabilities, explore.inverse_gap(LOSSES, 10 * t))
        bandit.learn(decision, loss=0)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, None])
def test_a_bad_value_from_a_gamma_function_is_refused(value):
    with refused("gamma", error=(TypeError, ValueError)):
        fixed(gamma=lambda t: value).choose()


@pytest.mark.parametrize("mask", [[True, True, True], [True, False, True]])
@each_rule
def test_theory_gamma(rule, mask):
    count = sum(mask)
    gamma = np.sqrt(8 * count / 0.01) if rule == "inverse_gap" else 2 * np.sqrt((count - 1) / 0.01)
    got = fixed(gamma="theory", regret_bound=0.01, distribution=rule).choose(mask=mask)
    assert_allclose(got.probabilities[mask], getattr(explore, rule)(LOSSES[mask], gamma))


def test_auto_gamma_grows_with_the_rounds_and_with_the_oracles_accuracy(rng):
    def exploration(rounds, noise):
        bandit = fixed()
        ocb.simulate(bandit, losses=LOSSES + noise * rng.choice([-1, 1], (rounds, 3)))
        return bandit.choose().probabilities[2]

    assert exploration(4000, 0.1) == pytest.approx(exploration(1000, 0.1) / 2, rel=0.1)
    assert exploration(1000, 0.02) < exploration(1000, 0.1) / 2


def test_exploration_settings_can_be_changed_and_survive_a_copy():
    bandit = fixed()
    assert bandit.gamma == "auto"
    bandit.gamma, bandit.distribution = 10, "log_barrier"
    for each in bandit, copy.deepcopy(bandit):
        assert each.gamma == 10
        assert_allclose(each.choose().probabilities, explore.log_barrier(LOSSES, 10))


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        *[("gamma", value, "gamma") for value in (-1, np.nan, np.inf, "fast", None, True)],
        ("gamma", "theory", "regret_bound"),
        ("regret_bound", 0, "regret_bound"),
        ("distribution", "softmax", "distribution"),
    ],
)
def test_bad_settings_are_refused_at_construction_and_later(setting, value, named):
    with refused(named, error=(TypeError, ValueError)):
        fixed(**{setting: value})
    bandit = fixed(gamma=10)
    before = getattr(bandit, setting)
    with refused(named, error=(TypeError, ValueError)):
        setattr(bandit, setting, value)
    assert getattr(bandit, setting) == before
    assert_allclose(bandit.choose().probabilities, explore.inverse_gap(LOSSES, 10))


@pytest.mark.parametrize("setting", ["bounds", "seed", "actions", "rounds", "oracle"])
def test_the_other_settings_are_fixed(setting):
    bandit = fixed()
    with refused(setting, error=AttributeError):
        setattr(bandit, setting, getattr(bandit, setting))


def test_estimates_are_in_the_units_of_the_bounds():
    bandit = fixed(bounds=(-10, 10))
    assert bandit.bounds == (-10, 10)
    assert_allclose(bandit.expected_losses([None] * 2), [[-6, 0, 8]] * 2)


def test_predict_gives_the_id_of_the_best_available_action():
    mask = [[True, True, True], [False, True, True], [False, False, True]]
    assert fixed().predict([None] * 3, ["a", "b", 7], mask=mask).tolist() == ["a", "b", 7]


def test_actions_may_come_with_each_call():
    bandit = ocb.SquareCB(None, seed=0)
    with refused("actions"):
        bandit.choose()
    for offered in [["a", "b"], ["c", "b"], ["b", "c", "a"]] * 50:
        decision = bandit.choose(None, offered)
        bandit.learn(decision, reward=decision.action == "b")
    assert bandit.predict([None], ["c", "a", "b"]).tolist() == ["b"]


def test_a_weight_of_zero_teaches_nothing():
    bandit = ocb.SquareCB(2, seed=0)
    bandit.learn(bandit.choose([1.0]), loss=1, weight=0)
    assert_array_equal(bandit.expected_losses([[1.0]]), [[0.5, 0.5]])


def test_repr_shows_what_differs_from_the_defaults():
    bandit = ocb.SquareCB(3, ocb.oracles.SGD(learning_rate=2), gamma=5)
    assert repr(bandit) == "SquareCB(actions=3, oracle=SGD(learning_rate=2.0), gamma=5)"
