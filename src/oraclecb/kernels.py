"""The engine's inner loops as stateless functions. Results are float64."""

from oraclecb._core import certificate, inverse_gap

__all__ = ["certificate", "inverse_gap"]
