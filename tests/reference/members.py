"""The models of the default oracle, in float64, on their saved state and a vector context.

Forecasts are targets, which are losses less the first one, and have a row for each slot.
"""

import numpy as np

PRIOR_WEIGHT = 1.5


def sigmoid(logit):
    return 1 / (1 + np.exp(-logit))


# Features


def standardise(columns, x):
    moments = columns["standardizer"]
    x = np.insert(x, moments["constant"], 1.0)
    scores = (x - moments["mean"]) * moments["scale"]
    scores = np.clip(scores, moments["lowest_score"], moments["highest_score"])
    scores[moments["constant"]] = 1
    return scores


def project(features, z, constant, spread=1.0):
    """The products of a standardised row with the random directions."""
    scales = np.full(len(z), spread / np.sqrt(len(z) - 1))
    scales[constant] = 1.5 * spread
    return features["draws"] @ (scales * z)


def expand(feature_map, z):
    if not len(feature_map["random_features"]["draws"]):
        return z
    return np.append(np.abs(project(feature_map["random_features"], z, -1)) - 1, z)


# Least squares


def covariance(fit, slot):
    size = fit["weights"].shape[1]
    factor = np.zeros((size, size))
    factor.T[np.tril_indices(size)] = fit["covariance_factor"][slot]
    return factor * fit["covariance_diagonal"][slot] @ factor.T


def least_squares_step(weights, covariance, z, target, weight=1.0):
    """The weights and their covariance, by way of its inverse."""
    precision = np.linalg.inv(covariance)
    after = np.linalg.inv(precision + weight * np.outer(z, z))
    return after @ (precision @ weights + weight * target * z), after


def newton_step(logit, outcome):
    """The target and weight that make a step of least squares one of logistic regression."""
    chance = sigmoid(logit)
    weight = max(chance * (1 - chance), 0.02)
    return logit + (outcome - chance) / weight, weight


def evidence_penalties(ridge, noise, total_weight):
    """MacKay's step for the slopes of a linear fit, pooled over features and actions."""
    fit = ridge["least_squares"]
    prior, slots = fit["prior_variances"][:-1], range(1, len(fit["weights"]))
    posterior = np.array([np.diag(covariance(fit, slot))[:-1] for slot in slots])
    determined = np.maximum(1 - posterior / prior, 0)
    squares = ((fit["weights"][1:] - ridge["means"])[:, :-1] ** 2).sum(axis=0) / noise**2
    ratio = ((squares / prior).sum() + 1) / (determined.sum() + 1)
    steps = np.clip(determined.sum() / (determined**2).sum(), 1, 3)
    pooled = np.average(prior, weights=determined.sum(axis=0))
    variances = (squares / ratio + 4 * pooled) / (determined.sum(axis=0) + 4)
    wanted = np.clip(1 / (variances * np.clip(ratio**steps, 0.25, 2)), 1, total_weight)
    return np.maximum(wanted, 0.5 / prior)


def change_penalties(weights, covariance, changes, means):
    precision = np.linalg.inv(covariance)
    after = np.linalg.inv(precision + np.diag(changes))
    return after @ (precision @ weights + changes * means), after


# The members


def action_means(outcomes):
    totals = outcomes["actions"]
    imagined = PRIOR_WEIGHT * outcomes["prior"]
    return (totals["target_sum"] + imagined) / (totals["count"] + PRIOR_WEIGHT)


def kalman_step(kalman, slot, idle, z, target):
    """`z` has its constant first. Each weight drifts, given those after it."""
    fit = dict(kalman["least_squares"])
    drift = min(kalman["rate"] * idle, 1 / (1.5 + len(z)))
    fit["covariance_diagonal"] = fit["covariance_diagonal"] + drift
    return least_squares_step(fit["weights"][slot], covariance(fit, slot), z, target)


class SparseEffects:
    """An effect for each pair of a rare key and an action, by AdaGrad."""

    def __init__(self):
        self.effects, self.counts = {}, {}

    def update(self, pair, residual):
        self.counts[pair] = self.counts.get(pair, 1) + 1
        step = 0.15 / 1.15 * residual / np.sqrt(self.counts[pair])
        self.effects[pair] = self.effects.get(pair, 0) + step


def bin_codes(bins, x):
    return (bins["cuts"] < ((x - bins["centres"]) * bins["scales"]).astype("f4")).sum(axis=0)


def leaves(trees, tree, codes):
    """For rows of codes. Node i has the children 2 i + 1 and 2 i + 2."""
    nodes = np.zeros(len(codes), int)
    for _ in range(4):
        values = codes[np.arange(len(codes)), trees["columns"][tree][nodes]]
        nodes = 2 * nodes + 1 + (values > trees["bins"][tree][nodes])
    return nodes - 15


def tree_sums(trees, codes, actions):
    sums = np.zeros(len(codes))
    for tree, values in enumerate(trees["values"]):
        sums += values.reshape(16, -1)[leaves(trees, tree, codes), actions]
    return sums


def boosted_trees(model, prior, x, action):
    (forest,) = model["forests"]
    rows = forest["rows"]
    weights = rows["weight"] * (rows["action"] == action)
    mean = (weights @ rows["residual"] + PRIOR_WEIGHT * prior) / (weights.sum() + PRIOR_WEIGHT)
    return mean + tree_sums(forest["trees"], bin_codes(model["bins"], x)[None], action)[0]


def split_gains(codes, actions, residuals):
    """For each column and bin: the sum over the actions of z^2 across the split, less a toll."""
    played = [actions == action for action in np.unique(actions)]
    centred = residuals - sum(own * residuals[own].mean() for own in played)
    penalty = 2 * (1 + np.mean(centred**4) / np.mean(centred**2) ** 2)
    gains = np.zeros((codes.shape[1], 31))
    for own in played:
        imagined = 10 * penalty
        squares = (centred[own] ** 2).sum() + imagined * np.mean(centred**2)
        below = codes[own][:, :, None] <= np.arange(31)
        count = below.sum(axis=0)
        excess = np.tensordot(centred[own], below, 1) / np.sqrt(squares / (own.sum() + imagined))
        gains += np.maximum(excess**2 / (count * (1 - count / own.sum()) + penalty) - 3, 0)
    return gains


def neighbour_votes(buffer, z, reward_of, slots):
    """Each slot's rewards and shortfalls nearby: near won, near lost, wide won, wide lost."""

    def coded(values):
        return np.clip(np.floor(values * buffer["scales"] + 128.5), 0, 255)

    distances = np.abs(coded((buffer["contexts"] - 128.0) / 25) - coded(z)).sum(axis=1)
    # In place of a sort, the 12th of the least distances in 32 classes sets the radius.
    radius = sorted(distances[first::32].min() for first in range(32))[11]
    wide = (distances <= radius) * ((distances.min() + 1) / (distances + 1)) ** 2
    outcomes = buffer["outcomes"]
    won = np.clip(reward_of(outcomes["loss"]), 0, 1)
    return [
        np.bincount(outcomes["slot"], kernel * share * outcomes["weight"], slots)
        for kernel in (wide**3, wide)
        for share in (won, 1 - won)
    ]


def softmax(scores):
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def softmax_step(model, z, slot, reward):
    """The weights after AdaGrad's step on the chance that `slot` alone wins."""
    chances = softmax(model["weights"] @ z)
    slopes = chances * (reward - (1 - reward) * chances[slot] / (1 - chances[slot]))
    slopes[slot], slopes[0] = chances[slot] - reward, 0
    gradient = np.outer(slopes * (np.abs(slopes) >= 0.03), z)
    return model["weights"] - 0.35 * gradient / np.sqrt(model["squares"] + gradient**2)


def stack_inputs(stack, outcomes, z, linear, nonlinear, reward_of):
    """One row for each slot, from the forecasts of the two ridge fits."""
    counts = outcomes["actions"]["count"]
    mean, linear = reward_of(action_means(outcomes)), reward_of(linear)
    nonlinear = np.clip(reward_of(nonlinear), 0, 1)
    evidence = counts + 1.5 + 0.35 * len(z)
    shrunk = mean + evidence / (evidence + 60) * (linear - mean)
    chance = softmax(stack["softmax"]["weights"] @ z)
    sure = np.clip(chance, 1e-4, 1 - 1e-4)
    near_won, near_lost, wide_won, wide_lost = neighbour_votes(
        stack["neighbours"], z[:-1], reward_of, len(counts)
    )
    near = (near_won.sum() + near_lost.sum() + 0.2) / 2
    overall = reward_of(outcomes["target_sum"] / (outcomes["weight"] + 1))
    others = wide_won.sum() - wide_won
    columns = [
        np.ones(len(counts)),
        *(4 * v - 2 for v in (np.clip(linear, 0, 1), nonlinear, mean, np.clip(shrunk, 0, 1))),
        2 * nonlinear / (nonlinear.sum() + 0.1),
        np.log(sure / (1 - sure)) / 2,
        2 * chance - 1,
        near_won / near,
        (near_won.sum() - near_won) / near,
        2 * near_lost / (near_won + near_lost + 0.2),
        *(np.log1p(votes / 0.2) / 2 for votes in (wide_won, wide_lost, others)),
        2 * (wide_won + overall) / (wide_won + wide_lost + 1) - 1,
        np.zeros(len(counts)),
    ]
    return np.column_stack(columns)


def bilinear_inputs(bilinear, x, features):
    """What the exact fit of the model of the actions' features sees."""
    z = standardise(bilinear["context_columns"], x)
    psi = standardise(bilinear["action_columns"], features)
    spread, cells = np.sqrt(0.5), bilinear["ridge_cells"]
    random = project(bilinear["context_random_features"], z, -1, spread)
    random += project(bilinear["action_random_features"], psi, 0, spread)
    return np.append(np.abs(random) - 1, psi[cells["action_column"]] * z[cells["context_column"]])


def id_effect(model, slot, penalties):
    """An id's mean residual, under each strength of shrinkage in turn."""
    residuals = model["residuals"]
    effects = residuals["sum"][slot] / (residuals["count"][slot] + np.array(penalties))
    return softmax(-model["hedge"]["regrets"]) @ effects


# Their weights


def hedge_step(regrets, forecasts, target, noise, outcomes):
    blend = softmax(-regrets) @ forecasts
    apart, error = (forecasts - blend) / noise, (target - blend) / noise
    regrets = regrets + np.clip(0.3 * apart * (0.4 * apart / 2 - error), -4, 4)
    return np.minimum(regrets - regrets.min(), 10) * (1 - 1 / max(1000, 0.3 * outcomes))
