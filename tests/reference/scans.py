"""Scans over a table of rounds by policies, in float64."""

import numpy as np


def total_costs(table, costs):
    return np.take_along_axis(costs, table.astype(int), axis=1).sum(axis=0)


def policy_losses(table, played, losses, probabilities):
    return ((table == played[:, None]) * (losses / probabilities)[:, None]).mean(axis=0)


def policy_variances(table, weights):
    return total_costs(table, 1 / weights) / len(table)


def softmin(losses, eta):
    weights = np.exp(-eta * (losses - losses.min()))
    return weights / weights.sum()


def exp_weights(losses, eta, advice, actions):
    return np.bincount(advice, softmin(losses, eta), actions)


def smoothed(table, weights, actions, rho):
    """W(a | round), when column f of the table has the weight `weights[f]`."""
    mass = ((table[..., None] == np.arange(actions)) * weights[:, None]).sum(axis=1)
    return (1 - rho) * mass + rho / actions


def slacks(table, actions, rho, penalty, indices, weights):
    """How far (A), and (B) for each policy, are from being broken."""
    variances = policy_variances(table, smoothed(table[:, indices], weights, actions, rho))
    budget = 2 * actions
    return budget - weights @ (budget + penalty[indices]), budget + penalty - variances


def step_bound(actions, rho, warm=False):
    return 4 * (warm + np.log(1 / rho)) * actions / rho
