"""Problems for the default oracle. Each gives contexts and mean losses."""

import numpy as np

import oraclecb as ocb
from tests.helpers import linear_problem


def linear(rng, rounds):
    return linear_problem(rng, rounds)[:2]


def classes(labels, actions):
    return np.where(np.arange(actions) == labels[:, None], 0.1, 0.9)


def xor(rng, rounds):
    contexts = rng.uniform(-1, 1, (rounds, 4))
    return contexts, classes(contexts[:, 0] * contexts[:, 1] > 0, 2)


def rings(rng, rounds):
    contexts = rng.normal(size=(rounds, 2))
    return contexts, classes(np.digitize(np.hypot(*contexts.T), [0.9, 1.5]), 3)


def checkerboard(rng, rounds):
    """Work for the nearest neighbours. Repeated columns fill two runs of their codes."""
    contexts = rng.uniform(0, 6, (rounds, 2))
    return np.repeat(contexts, [8, 5], axis=1), classes(contexts.astype(int).sum(axis=1) % 2, 2)


def clusters(rng, rounds, actions=21, features=12):
    """One right action a cluster. By default they end part-way through a vector of any width."""
    labels, centres = rng.integers(actions, size=rounds), rng.normal(size=(actions, features))
    return centres[labels] + 0.3 * rng.normal(size=(rounds, features)), classes(labels, actions)


def wide(rng, rounds):
    """Folded, and in units that differ wildly."""
    contexts, means = clusters(rng, rounds, 5, 203)
    return (contexts + 100) * 10 ** rng.uniform(-6, 6, 203), means


def rare_clicks(rng, rounds):
    contexts = rng.normal(size=(rounds, 6))
    return contexts, 1 / (1 + np.exp(contexts @ rng.normal(0, 0.3, (6, 5)) - 3.5))


def no_context(rng, rounds):
    return np.empty((rounds, 0)), np.tile(rng.permutation([0.4, 0.5, 0.5, 0.5, 0.6]), (rounds, 1))


def play(bandit, rng, contexts, means):
    return ocb.simulate(bandit, contexts, losses=rng.random(means.shape) < means, means=means)
