"""Exploration rules and their certificate, for one round."""

import numpy as np
from scipy.optimize import brentq, minimize_scalar


def inverse_gap(predictions, gamma):
    gaps = predictions - predictions.min()
    best = gaps == 0
    probabilities = 1 / (len(gaps) + gamma * gaps)
    probabilities[best] = (1 - probabilities[~best].sum()) / best.sum()
    return probabilities


def log_barrier(predictions, gamma):
    gaps = gamma * (predictions - predictions.min())
    root = brentq(lambda lam: (1 / (lam + gaps)).sum() - 1, 0.5, len(gaps) + 1, xtol=1e-15)
    return 1 / (root + gaps)


def relative_gap(predictions, gamma):
    """FastCB's rule."""
    least = predictions.min()
    best = predictions == least
    probabilities = least / (len(best) * least + gamma * (predictions - least))
    probabilities[best] = (1 - probabilities[~best].sum()) / best.sum()
    return probabilities


def softmax(predictions, gamma):
    weights = np.exp(-gamma * (predictions - predictions.min()))
    return weights / weights.sum()


def under_mask(rule, predictions, gamma, mask):
    """`rule` over the available actions of each row, and 0 for the rest."""
    probabilities = np.zeros(predictions.shape)
    for row, available in enumerate(mask):
        probabilities[row, available] = rule(predictions[row, available], gamma)
    return probabilities


def certificate(p, y, k):
    u = np.clip(y + 1 / (2 * k), 0, 1)
    with np.errstate(divide="ignore"):
        v = np.clip(y - (1 - p) / (2 * k * p), 0, 1)
    as_other = p * (u - k * (y - u) ** 2)
    as_best = (p - 1) * v - k * p * (y - v) ** 2
    return as_other.sum() + (as_best - as_other).max()


def certificate_by_search(p, y, k):
    """The definition: the most, over true losses g and actions s, of regret less k * error."""

    def most(a, s):
        # The objective is a sum of concave terms, one for each g[a].
        def term(g):
            return p[a] * (g - k * (y[a] - g) ** 2) - (a == s) * g

        inner = minimize_scalar(lambda g: -term(g), bounds=(0, 1), options={"xatol": 1e-10})
        return max(term(0), term(1), -inner.fun)

    return max(sum(most(a, s) for a in range(len(p))) for s in range(len(p)))
