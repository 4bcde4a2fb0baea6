"""The engine's inner loops as stateless functions. Results are float64."""

from oraclecb._core import (
    certificate,
    exp_weights,
    inverse_gap,
    low_variance_weights,
    policy_losses,
    policy_variances,
)

__all__ = [
    "certificate",
    "exp_weights",
    "inverse_gap",
    "low_variance_weights",
    "policy_losses",
    "policy_variances",
]
