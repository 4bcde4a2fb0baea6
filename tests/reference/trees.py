"""The best shallow tree, by trying every one."""

import numpy as np


def least_cost(contexts, costs, depth):
    least = costs.sum(axis=0).min()
    for column in contexts.T if depth else ():
        for value in np.unique(column)[:-1]:
            sides = column <= value, column > value
            least = min(least, sum(least_cost(contexts[s], costs[s], depth - 1) for s in sides))
    return least
