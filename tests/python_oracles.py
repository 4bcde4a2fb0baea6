"""Oracles as a user would write them."""

import numpy as np


class Averages:
    """Each action's mean loss, whatever the context."""

    def __init__(self):
        self.totals = {}

    def predict(self, context, actions):
        pairs = (self.totals.get(action.id, (0.5, 1)) for action in actions)
        return [total / weight for total, weight in pairs]

    def uncertainty(self, context, actions):
        return [self.totals.get(action.id, (0.5, 1))[1] ** -0.5 for action in actions]

    def update(self, context, action, loss, weight):
        total, count = self.totals.get(action.id, (0.5, 1))
        self.totals[action.id] = total + weight * loss, count + weight


class Fixed:
    """Always predicts `losses`, and records what it is shown."""

    def __init__(self, losses):
        self.losses = losses
        self.asked, self.told = [], []

    def predict(self, context, actions):
        self.asked.append((context, actions))
        return self.losses

    def update(self, context, action, loss, weight):
        self.told.append((context, action, loss, weight))


class Echo:
    """Predicts the context itself, which lets a test dictate each round's predictions."""

    def predict(self, context, actions):
        return np.asarray(context)

    def update(self, context, action, loss, weight):
        pass


class Doubtful(Echo):
    """Predicts the first half of the context, and gives the second as its uncertainty."""

    def predict(self, context, actions):
        return context[: len(actions)]

    def uncertainty(self, context, actions):
        return context[len(actions) :]


class Lookup:
    """A policy over integer contexts."""

    def __init__(self, actions):
        self.actions = actions

    def __call__(self, contexts):
        return self.actions[contexts]


class TableErm:
    """The exact ERM oracle over the columns of a table."""

    def __init__(self, table):
        self.table = table

    def best_column(self, contexts, costs):
        totals = np.take_along_axis(costs, self.table[contexts], axis=1).sum(axis=0)
        return self.table[:, totals.argmin()]

    def __call__(self, contexts, costs):
        return Lookup(self.best_column(contexts, costs))
