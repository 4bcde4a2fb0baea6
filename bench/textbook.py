"""Two textbook bandits in Numba, as yardsticks of regret. Each returns the actions it played."""

import numba
import numpy as np


@numba.njit(fastmath=True)
def linucb(contexts, rewards, alpha):
    """Disjoint LinUCB (Li et al., 2010): a ridge penalty of 1, on the features and a constant."""
    (rounds, actions), size = rewards.shape, contexts.shape[1] + 1
    inverses, weights = np.zeros((actions, size, size)), np.zeros((actions, size))
    for action in range(actions):
        inverses[action] = np.eye(size)
    x, gains = np.ones(size), np.empty((actions, size))
    means, variances, bounds = np.empty(actions), np.empty(actions), np.empty(actions)
    played = np.empty(rounds, np.int64)
    for t in range(rounds):
        x[:-1] = contexts[t]
        for action in range(actions):
            mean, variance = 0.0, 0.0
            for i in range(size):
                gain = 0.0
                for j in range(size):
                    gain += inverses[action, i, j] * x[j]
                gains[action, i] = gain
                mean += weights[action, i] * x[i]
                variance += gain * x[i]
            means[action], variances[action] = mean, variance
            bounds[action] = mean + alpha * np.sqrt(variance)
        best = bounds.argmax()
        played[t] = best
        for i in range(size):
            step = gains[best, i] / (1 + variances[best])
            weights[best, i] += step * (rewards[t, best] - means[best])
            for j in range(size):
                inverses[best, i, j] -= step * gains[best, j]
    return played


@numba.njit
def beta_thompson(rewards, rng):
    """Thompson sampling for rewards of 0 or 1, from a uniform prior."""
    rounds, actions = rewards.shape
    wins, losses, draws = np.ones(actions), np.ones(actions), np.empty(actions)
    played = np.empty(rounds, np.int64)
    for t in range(rounds):
        for action in range(actions):
            draws[action] = rng.beta(wins[action], losses[action])
        best = played[t] = draws.argmax()
        wins[best] += rewards[t, best]
        losses[best] += 1 - rewards[t, best]
    return played
