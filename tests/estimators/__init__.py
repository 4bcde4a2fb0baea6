"""scikit-learn estimators as oracles."""
