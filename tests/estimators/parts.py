"""A small problem in every form of context, and estimators that record their calls."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import Ridge, SGDRegressor

import oraclecb as ocb

ACTIONS = 2
KINDS = np.array(["left", "right"])


def problem(rows, seed=0):
    """Vectors, and the best action, which is the sign of the first feature."""
    rng = np.random.default_rng(seed)
    best = rng.integers(ACTIONS, size=rows)
    return np.column_stack([2.0 * best - 1, np.zeros(rows)]) + rng.normal(0, 0.2, (rows, 2)), best


def as_dicts(vectors, best):
    noise = [None if value < 0 else value for value in vectors[:, 1].tolist()]
    return [{"side": str(KINDS[b]), "noise": value} for b, value in zip(best, noise, strict=True)]


FORMS = {
    "vectors": lambda vectors, best: vectors,
    "integers": lambda vectors, best: 7 + 3 * best,
    "dicts": as_dicts,
    "frame": lambda vectors, best: pd.DataFrame(as_dicts(vectors, best)),
    "sparse": lambda vectors, best: sparse.csr_array(np.pad(vectors, [(0, 0), (0, 300)])),
}


def trained(learner, rows=60, form="vectors"):
    vectors, best = problem(rows)
    ocb.simulate(learner, FORMS[form](vectors, best), labels=best)
    return learner


def uniform_log(rows, form="vectors"):
    vectors, best = problem(rows)
    played = np.random.default_rng(1).integers(ACTIONS, size=rows)
    contexts = FORMS[form](vectors, best)
    return ocb.Log(contexts, played, probability=1 / ACTIONS, loss=1.0 * (played != best))


def accuracy(learner, form="vectors"):
    vectors, best = problem(50, seed=5)
    return (learner.predict(FORMS[form](vectors, best)) == best).mean()


class Calls(list):
    """The method and row count of each call of a watched estimator. `failing` makes one raise."""

    failing = None

    def note(self, method, inputs):
        if method == self.failing:
            raise Broken(method)
        self.append((method, len(inputs)))

    def sizes(self, method):
        return [rows for name, rows in self if name == method]


class Broken(Exception):
    pass


CALLS = Calls()


class Watched(Ridge):
    def fit(self, inputs, y, sample_weight=None):
        CALLS.note("learn", inputs)
        return super().fit(inputs, y, sample_weight)

    def predict(self, inputs):
        CALLS.note("predict", inputs)
        return super().predict(inputs)


class WatchedOnline(SGDRegressor):
    def partial_fit(self, inputs, y, sample_weight=None):
        CALLS.note("learn", inputs)
        return super().partial_fit(inputs, y, sample_weight)

    def predict(self, inputs):
        CALLS.note("predict", inputs)
        return super().predict(inputs)
