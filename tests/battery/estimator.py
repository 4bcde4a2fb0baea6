"""A scikit-learn regressor that is quick enough for the battery."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class HalfMeans(RegressorMixin, BaseEstimator):
    """The mean target on each side of the first feature's mean."""

    def fit(self, inputs, targets, sample_weight=None):
        weights = np.ones(len(targets)) if sample_weight is None else sample_weight
        self.cut_ = inputs[:, 0].mean()
        sides = inputs[:, 0] > self.cut_
        totals = np.bincount(sides, weights * targets, 2)
        self.means_ = (totals + 0.5) / (np.bincount(sides, weights, 2) + 1)
        return self

    def predict(self, inputs):
        return np.where(inputs[:, 0] > self.cut_, self.means_[1], self.means_[0])
