"""Each model of the default oracle matches its reference, one outcome at a time."""

import functools
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import oraclecb as ocb
from tests.reference import members as plain

pytestmark = pytest.mark.simd
ACTIONS, WIDTH = 5, 6
close = functools.partial(assert_allclose, rtol=2e-3, atol=2e-4)


def ensemble_of(oracle):
    (ensemble,) = oracle.__reduce__()[1][2].to_dict()["ensembles"]
    return ensemble


@dataclass
class Step:
    """One outcome, between two states of the ensemble."""

    before: dict
    after: dict
    x: np.ndarray
    action: int
    loss: float

    def __post_init__(self):
        self.outcomes = self.before["outcomes"]
        self.slot, self.target = self.action + 1, self.loss - self.outcomes["origin"]
        self.z = plain.standardise(self.before["feature_map"]["columns"], self.x)
        self.expanded = plain.expand(self.before["feature_map"], self.z)
        self.refits = self.before["next_refit"] != self.after["next_refit"]
        squares = [
            each["outcomes"]["errors"]["squared_errors"] for each in (self.before, self.after)
        ]
        self.may_be_thinned = np.sqrt(squares[1] - squares[0]) < 0.17 * typical_error(self.outcomes)

    def models(self, name):
        return [each["members"][name]["model"] for each in (self.before, self.after)]

    def fits(self, name):
        return [model["least_squares"] for model in self.models(name)]

    def reward_of(self, target):
        return 1 - self.outcomes["origin"] - target

    def assert_forecast(self, name, expected):
        origin = self.outcomes["origin"]
        close(self.after["members"][name]["last_forecast"], np.clip(expected, -origin, 1 - origin))


def typical_error(outcomes):
    errors = outcomes["errors"]
    return np.sqrt((errors["squared_errors"] + 1 / 4) / (errors["weight"] + 1))


def record(actions, rounds=range(600, 800), width=WIDTH):
    """Rounds in which the early ones are no longer replayed, and no member sleeps yet."""
    rng, steps = np.random.default_rng(3), []
    bandit = ocb.SquareCB(actions, seed=0)
    slopes = rng.normal(0, 0.5, (ACTIONS, width))
    for number in range(rounds.stop):
        x, action = rng.normal(size=width), number % ACTIONS
        loss = float(rng.random() < plain.sigmoid(slopes[action] @ x + 3 * (x[action] > 0) - 1.5))
        before = ensemble_of(bandit.oracle) if number in rounds else None
        bandit.learn_log(ocb.Log([x], [action], probability=1, loss=[loss], actions=actions))
        if before:
            steps.append(Step(before, ensemble_of(bandit.oracle), x, action, loss))
    assert not any(step.before["shared_level"]["share"] for step in steps)
    return [step for step in steps if step.refits or not step.may_be_thinned]


@pytest.fixture(scope="module")
def steps():
    return [step for step in record(ACTIONS) if not step.refits]


def assert_step(fit, slot, expected):
    close(fit["weights"][slot], expected[0])
    close(plain.covariance(fit, slot), expected[1])


def test_the_means(steps):
    for step in steps:
        step.assert_forecast("means", plain.action_means(step.outcomes)[step.slot])


@pytest.mark.parametrize("name", ["ridge", "random_feature_ridge"])
def test_the_ridge_fits(steps, name):
    whole = 0
    for step in steps:
        (before, after), z = step.fits(name), step.z if name == "ridge" else step.expanded
        step.assert_forecast(name, before["weights"][step.slot] @ z)
        start = before["weights"][step.slot], plain.covariance(before, step.slot)
        if np.array_equal(before["prior_variances"], after["prior_variances"]):
            assert_step(after, step.slot, plain.least_squares_step(*start, z, step.target))
            whole += 1
    assert whole > 20


@pytest.mark.parametrize(("name", "width"), [("random_feature_ridge", 6), ("ridge", 70)])
def test_new_penalties_give_the_fits_that_they_always_would_have(name, width):
    compared = 0
    for step in record(ACTIONS, range(60, 330), width):
        before, after = step.fits(name)
        changes = 1 / after["prior_variances"].astype(float) - 1 / before["prior_variances"]
        if step.refits or not changes.any():
            continue
        for slot in {*range(ACTIONS + 1)} - {step.slot}:
            start = before["weights"][slot], plain.covariance(before, slot)
            means = step.models(name)[0]["means"]
            assert_step(after, slot, plain.change_penalties(*start, changes, means))
        compared += 1
    assert compared > 0


def test_a_wide_context_is_projected():
    for step in record(ACTIONS, range(600, 620), width=300):
        view = np.append(step.before["feature_map"]["projection"] @ step.z, 1)
        step.assert_forecast("ridge", step.fits("ridge")[0]["weights"][step.slot] @ view)


def test_the_penalties_follow_the_evidence():
    # Wide enough to have no random features, whose fit would learn the penalties instead.
    refits = [step for step in record(ACTIONS, width=70) if step.refits]
    assert refits
    for step in refits:
        ridge, outcomes = step.models("ridge")[1], step.after["outcomes"]
        expected = plain.evidence_penalties(ridge, typical_error(outcomes), outcomes["weight"])
        close(ridge["penalties"][:-1], expected)


def test_the_kalman_filter(steps):
    for step in steps:
        (before, after), z = step.models("kalman_filter"), np.roll(step.z, 1)
        step.assert_forecast("kalman_filter", before["least_squares"]["weights"][step.slot] @ z)
        expected = plain.kalman_step(before, step.slot, ACTIONS, z, step.target)
        assert_step(after["least_squares"], step.slot, expected)


def test_the_boosted_trees(steps):
    grown = 0
    for step in steps:
        before, after = step.models("boosted_trees")
        forecast = plain.boosted_trees(before, step.outcomes["prior"], step.x, step.action)
        step.assert_forecast("boosted_trees", forecast)
        (old,), (forest,) = before["forests"], after["forests"]
        trees, codes, rows = forest["trees"], forest["codes"], forest["rows"]
        targets = rows["residual"] + plain.tree_sums(trees, codes, rows["action"])
        close(targets[-1], step.target)
        close(np.minimum(*(abs(step.reward_of(targets) - end) for end in (0, 1))), 0)
        if len(trees["bins"]) > len(old["trees"]["bins"]) >= 2:
            older = {name: trees[name][:-1] for name in ("columns", "bins", "values")}
            residuals = targets - plain.tree_sums(older, codes, rows["action"])
            gains = plain.split_gains(codes, rows["action"], residuals)
            # Its noise was measured before two of the older trees were refitted.
            assert gains[trees["columns"][-1, 0], trees["bins"][-1, 0]] > 0.9 * gains.max()
            grown += 1
    assert grown > 0


@pytest.mark.parametrize("width", [WIDTH, 60])  # the second has features that are not searched
def test_the_stack(width):
    steps, matched = [step for step in record(ACTIONS, width=width) if not step.refits], 0
    for step in steps:
        before, after = step.models("stack")
        linear = step.fits("ridge")[0]["weights"] @ step.z
        nonlinear = step.fits("random_feature_ridge")[0]["weights"] @ step.expanded
        expected = plain.stack_inputs(
            before, step.outcomes, step.z, linear, nonlinear, step.reward_of
        )
        inputs, fit = after["last_inputs"], before["least_squares"]
        # A feature that rounds to another byte can change the neighbours.
        matched += np.allclose(inputs, expected[step.slot], atol=5e-3)
        logit = fit["weights"][0] @ inputs
        step.assert_forecast("stack", step.reward_of(plain.sigmoid(logit)))
        start = fit["weights"][0], plain.covariance(fit, 0)
        weights, _ = plain.least_squares_step(
            *start, inputs, *plain.newton_step(logit, 1 - step.loss)
        )
        close(after["least_squares"]["weights"][0], weights)
        softmax = plain.softmax_step(before["softmax"], step.z, step.slot, 1 - step.loss)
        close(after["softmax"]["weights"], softmax, atol=2e-3)
    assert matched > 0.97 * len(steps)


def test_the_weights_of_the_members(steps):
    for step in steps:
        before, after = step.before["members"], step.after["members"]
        names = [name for name in before if name != "version" and before[name]["regret"] < np.inf]
        expected = plain.hedge_step(
            np.array([before[name]["regret"] for name in names]),
            np.array([after[name]["last_forecast"] for name in names]),
            step.target,
            typical_error(step.outcomes),
            step.outcomes["errors"]["outcomes"],
        )
        close([after[name]["regret"] for name in names], expected)


@pytest.mark.parametrize("name", ["action_features", "logistic_action_features"])
def test_the_models_of_action_features(name):
    features = np.random.default_rng(0).normal(size=(ACTIONS, 3))
    compared = 0
    for step in record(dict(enumerate(features)), range(600, 640)):
        before, after = step.models(name)
        fit, next_fit = before["bilinear"]["ridge"], after["bilinear"]["ridge"]
        inputs = plain.bilinear_inputs(before["bilinear"], step.x, features[step.action])
        slot = before["slots"]["keys"].tolist().index(step.before["slots"]["keys"][step.action]) + 1
        logistic = name.startswith("logistic")
        penalties = [np.inf, 50, 10, 2] if logistic else [np.inf, 400, 40, 3]
        score = before["origin"] + fit["weights"][0] @ inputs
        score += plain.id_effect(before, slot, penalties)
        step.assert_forecast(name, step.reward_of(plain.sigmoid(score)) if logistic else score)
        target, weight = plain.newton_step(score, 1 - step.loss) if logistic else (step.target, 1)
        # The scales of the context and the penalties are refreshed now and then.
        inputs = plain.bilinear_inputs(after["bilinear"], step.x, features[step.action])
        if weight > 0.02 and np.array_equal(fit["prior_variances"], next_fit["prior_variances"]):
            start = fit["weights"][0], plain.covariance(fit, 0)
            expected = plain.least_squares_step(*start, inputs, target - before["origin"], weight)
            close(next_fit["weights"][0], expected[0], atol=1e-3)
            compared += 1
    assert compared > 20


def test_the_effects_of_rare_features(rng):
    oracle, effects, matched = ocb.oracles.Auto(), plain.SparseEffects(), 0
    for number in range(100):
        oracle.update({"x": rng.normal()}, number % 2, rng.integers(2))
    # Each user returns too seldom to be given a column.
    for number in range(800):
        pair, loss = (number % 200, number % 2), float(rng.random() < 0.5)
        oracle.update({"x": rng.normal(), "user": f"u{pair[0]}"}, pair[1], loss)
        ensemble = ensemble_of(oracle)
        members = ensemble["members"]
        base = members["random_feature_ridge"]["last_forecast"]
        expected = base + effects.effects.get(pair, 0)
        matched += abs(members["sparse_effects"]["last_forecast"] - expected) < 1e-4
        effects.update(pair, loss - ensemble["outcomes"]["origin"] - expected)
    # A few of the first users lose their place while the table is small.
    assert matched > 0.97 * 800
